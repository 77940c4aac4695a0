"""Which fields of an output were at fault, and in what way, in words that hold no user's value."""

import re
from collections.abc import Iterator

from mendgate.mending import Stage
from mendgate.mending.kinds import EditKind
from mendgate.operations.masking import MASK, Mask
from mendgate.records.names import Reason
from mendgate.records.result import AuditEntry
from mendgate.values.exact import Json
from mendgate.values.faults import NOT_ALLOWED
from mendgate.values.paths import leaves
from mendgate.values.text import shorten

MOST_FIELDS = 20

_INDEX = re.compile(r"/\d+(?=/|$)")
_MENDS = {kind.label: kind.stage for kind in EditKind}
_FILLED = {"context": "missing", "const": "missing"}
_UNEXPECTED = "unexpected_key"
# An error has a message and no code, in every version of the record. The first match names it.
_BY_MESSAGE = {
    "missing": re.compile(r"is required"),
    _UNEXPECTED: re.compile(NOT_ALLOWED),
    "cut_off": re.compile(r"(?!found \").*(?:cut off|(?:text|block) ends|not closed)"),
    "rival_values": re.compile(r"(?!found \").*(?:different values|that differ|another value)"),
    "producers_rule": re.compile(r"the producer"),
    "not_a_choice": re.compile(r"found .*; wanted (?:one of|exactly) "),
    "wrong_format": re.compile(r"found \".*; wanted a string \(.*(?:format|matching) "),
    "out_of_range": re.compile(
        r"found (?:-?\d.*; wanted an? (?:number|integer)|\".*; wanted a string"
        r"|a list .*; wanted a list) \((?:at least|at most|above|below|a multiple)"
    ),
    "wrong_type": re.compile(r"found (?:[\"\d-]|true|false|null|an? (?:list|object|empty object))"),
}
_BY_REASON: dict[str, str] = {
    Reason.TRUNCATED: "cut_off",
    Reason.SYNTACTIC_ONLY: "broken_syntax",
    Reason.UNREADABLE_OUTPUT: "unreadable",
    Reason.IRREPARABLE_STRUCTURE: "unreadable",
    Reason.MISSING_REQUIRED_DATA: "missing",
}


def faults_of(entry: AuditEntry, mask: Mask) -> tuple[list[str], list[str]]:
    """The fields and the kinds of fault, each once. The items of a list are one field."""
    found = list(_faults(entry))
    kinds = {kind for _, kind in found}
    if "failure_summary" in entry["decision"]:
        kinds.add(_call_fault(entry))
    elif "omitted" in entry or not kinds:
        kinds |= {_FILLED.get(kind, kind) for kind in _outlined_mends(entry)}
        if entry["decision"]["reason_code"] != Reason.MENDED or not kinds:
            kinds.add(_by_reason(entry))
    places = [(_INDEX.sub("/*", path), kind) for path, kind in found if path]
    if mask and places:
        declared = _declared(entry["failure"] or {})
        places = [(_masked(path, kind, mask, declared), kind) for path, kind in places]
    fields = dict.fromkeys(shorten(path, 100) for path, _ in places)
    return list(fields)[:MOST_FIELDS], sorted(kinds)


def _faults(entry: AuditEntry) -> Iterator[tuple[str, str]]:
    reason = entry["decision"]["reason_code"]
    for edit in entry["edits"]:
        if stage := _MENDS.get(kind := edit["kind"]):
            # A spare comma is no fault of the field that it happens to follow.
            yield "" if stage is Stage.SYNTAX else edit["path"], _FILLED.get(kind, kind)
    # An objection to what an attempt supplied says nothing of the answer that first failed.
    doubted = {s["path"] for s in entry["supplied"] if not s.get("evidence", {}).get("score", 1)}
    errors = [error for error in entry["errors"] if error["path"] not in doubted]
    for error in errors:
        named = (kind for kind, sign in _BY_MESSAGE.items() if sign.match(error["message"]))
        otherwise = "invalid" if error["path"] else "unreadable"
        if reason in (Reason.TRUNCATED, Reason.SYNTACTIC_ONLY):
            otherwise = _BY_REASON[reason]
        yield error["path"], next(named, otherwise)
    # A failure that was reported with its attempts shows what was wrong only by what they changed.
    wrong = {error["path"] for error in errors}
    for supplied in entry["supplied"]:
        if supplied["source"] == "attempt" and supplied["path"] not in wrong:
            yield supplied["path"], "invalid"


def _outlined_mends(entry: Json) -> list[str]:
    return [kind for kind in entry.get("outline", {}).get("edits", ()) if kind in _MENDS]


def _by_reason(entry: AuditEntry) -> str:
    reason = entry["decision"]["reason_code"]
    return "not_known" if reason in (Reason.VALID, Reason.MENDED) else _named(reason)


def _named(reason: str) -> str:
    return _BY_REASON.get(reason) or reason.lower()


def _call_fault(entry: Json) -> str:
    status = (entry["failure"] or {}).get("status")
    if type(status) is int and 100 <= status <= 599:
        return f"status_{status}"
    return f"{str(entry['decision'].get('error_category')).lower()}_error"


def _declared(failure: Json) -> set[str] | None:
    """Every name in the record's own schema. None if the schema is in the catalogue."""
    schema = failure.get("schema") or failure.get("parameters")
    if not isinstance(schema, dict):
        return None
    places = list(leaves(schema))
    named = {leaf for path, leaf in places if "required" in path and isinstance(leaf, str)}
    return named | {step for path, _ in places for step in path if isinstance(step, str)}


def _masked(path: str, kind: str, mask: Mask, declared: set[str] | None) -> str:
    """A key can be data: in a map, below a masked field, or where the model made it up."""
    steps, shown = path.split("/")[1:], ""
    for number, step in enumerate(steps, 1):
        if mask.covers(step):
            return f"{shown}/{step}"
        made_up = number == len(steps) and kind == _UNEXPECTED
        unknown = declared is not None and step not in declared
        hidden = made_up or unknown or MASK in mask.text(step)
        shown += "/*" if hidden else f"/{step}"
    return shown
