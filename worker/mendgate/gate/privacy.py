"""Leave payloads out of the records that the policy wants free of them."""

from collections.abc import Mapping
from typing import Any, TypeVar, cast

from mendgate.gate.policy import PolicyTerms
from mendgate.records.names import Route
from mendgate.records.outline import history_of, outline
from mendgate.records.result import QUOTING
from mendgate.values.exact import digest

Record = TypeVar("Record", bound=Mapping[str, Any])

WITHHELD = "Left out of this record."

_PAYLOAD = ("value", "proposal", "salvage", "incomplete", "arguments", "retry_log")
_EMPTY: dict[str, Any] = {"supplied": [], "edits": [], "errors": [], "failure": None}
# Any of a decision's texts may quote the payload, and a field's name may be data too.
_WORDLESS: dict[str, Any] = {
    "rationale": WITHHELD,
    "failure_summary": WITHHELD,
    "repair_instructions": None,
    "escalation_message": None,
    "valid_fields": None,
    "recommended_next_steps": [],
    "preserved_context": {"original_intent": None, "last_valid_state": None, "error_chain": []},
}


def without_payload(entry: Record) -> Record:
    """An audit entry that keeps the decision, and a digest of each thing that it leaves out."""
    omitted = [name for name in (*_PAYLOAD, *_EMPTY) if name in entry]
    kept = _except(entry, *_PAYLOAD) | _EMPTY
    kept["decision"] = _wordless(entry["decision"])
    kept["omitted"] = omitted
    kept["digests"] = {name: digest(entry[name], 64) for name in omitted}
    kept["history_length"] = len(history_of(entry["failure"]))  # It orders a trace.
    kept["outline"] = outline(entry)
    if "received" in entry:
        kept["received"] = _except(entry["received"], "value_base64")
    if "judge" in entry:
        kept["judge"] = _except(entry["judge"], "answer", "objection")
    return cast(Record, kept)


def redacted_result(result: Record, terms: PolicyTerms) -> Record:
    """A result as the policy allows it. Only the topics that deliver values are affected."""
    if terms.failure_in_repaired or result["route"] not in (Route.REPAIRED, Route.PARTIAL_SALVAGE):
        return result
    # An edit quotes what it took away, such as reasoning that repeats the prompt.
    edits = [{**edit, "before": "", "after": ""} for edit in result["edits"]]
    errors = [{**error, "message": WITHHELD} for error in result["errors"]]
    changes: dict[str, Any] = {"failure": None, "edits": edits, "errors": errors}
    changes["decision"] = _wordless(result["decision"])
    return cast(Record, {**result, **changes, "supplied": [*map(_unquoted, result["supplied"])]})


def _unquoted(supplied: Mapping[str, Any]) -> Mapping[str, Any]:
    if "evidence" not in supplied:
        return supplied
    return {**supplied, "evidence": _except(supplied["evidence"], *QUOTING)}


def _wordless(decision: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _WORDLESS.get(name, value) for name, value in decision.items()}


def _except(record: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in record.items() if name not in names}
