"""The result record, which every output topic holds, and the audit entry that extends it."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from mendgate.records.names import Action, Category, Reason, Route
from mendgate.records.outline import Outline
from mendgate.records.resolution import Resolution
from mendgate.values.faults import ErrorCode

VERSION: Literal[1] = 1

SafeBecause = Literal["idempotent", "refused", "looked_up", "restarted"]


class OutputDecision(TypedDict):
    decision: Action
    reason_code: Reason
    confidence: float
    repair_instructions: str | None
    valid_fields: list[str] | None
    escalation_message: str | None
    rationale: str


class PreservedContext(TypedDict):
    original_intent: str | None
    last_valid_state: Any
    error_chain: list[str]


class ToolDecision(TypedDict):
    decision: Action
    reason_code: Reason
    failure_summary: str
    preserved_context: PreservedContext
    recommended_next_steps: list[str]
    confidence: Literal["LOW", "MEDIUM", "HIGH"]
    error_category: Category
    repair_instructions: str | None


Witness = Literal["replaced_text", "label", "only_figure", "second_model", "trusted", "low_risk"]


class Evidence(TypedDict):
    """Why a value that an attempt supplied is believed, or is not.

    A reading is JSON text, or `none`. A quote is the line of the source that has it. A place is
    its start and its end in the prompt's text, which is the messages' texts, each on a new line.
    """

    row: str
    score: float
    witness: NotRequired[Witness]
    wants_witness: NotRequired[bool]
    quote: NotRequired[str]
    found_in: NotRequired[Literal["prompt", "context", "output"]]
    place: NotRequired[list[int]]
    first_reading: NotRequired[str]
    second_reading: NotRequired[str]
    second_quote: NotRequired[str]
    second_place: NotRequired[list[int]]
    labelled_reading: NotRequired[str]
    labelled_quote: NotRequired[str]
    labelled_place: NotRequired[list[int]]


QUOTING = (
    *("quote", "second_quote", "labelled_quote"),
    *("first_reading", "second_reading", "labelled_reading"),
)
"""The fields of Evidence that hold users' text."""


class Supplied(TypedDict):
    """A value that the first output did not hold."""

    path: str
    source: Literal["attempt", "context", "schema", "person"]
    attempt: NotRequired[int]
    grounded: NotRequired[bool]
    evidence: NotRequired[Evidence]
    by: NotRequired[str]


class EditEntry(TypedDict):
    kind: str
    path: str
    before: str
    after: str
    confidence: float


class ErrorEntry(TypedDict):
    path: str
    code: NotRequired[ErrorCode]
    message: str


class Result(TypedDict):
    """What became of a failure."""

    version: Literal[1]
    id: str
    route: Route
    decision: OutputDecision | ToolDecision
    value: NotRequired[Any]
    proposal: NotRequired[Any]
    salvage: NotRequired[dict[str, Any]]
    incomplete: NotRequired[dict[str, list[Any]]]
    second_reading: NotRequired[list[str]]
    arguments: NotRequired[Any]
    safe_because: NotRequired[SafeBecause]
    retry_log: NotRequired[list[Any]]
    supplied: list[Supplied]
    edits: list[EditEntry]
    errors: list[ErrorEntry]
    attempts: int
    budget: int
    recommended_recipient: str | None
    failure: dict[str, Any] | None
    resolution: NotRequired[Resolution]


class Source(TypedDict):
    topic: str
    partition: int
    offset: int


class Versions(TypedDict):
    mendgate: str
    policy: str
    schema: str | None
    prompt: str | None
    repair_prompt: NotRequired[str]
    model: str | None


class Usage(TypedDict):
    prompt_tokens: int
    completion_tokens: int


class Overruled(TypedDict):
    route: Route
    reason_code: Reason
    rule: str


class Opinion(TypedDict):
    """What the judge said, and what came of it."""

    model: str
    prompt_version: str
    answer: NotRequired[str]
    usage: NotRequired[Usage]
    objection: NotRequired[str]
    overruled: NotRequired[Overruled]


class Received(TypedDict):
    """What the gate read besides `failure`, or has since overwritten in it."""

    headers: list[tuple[str, str]]
    attempts: Any
    attempts_allowed: Any
    value_sha256: str
    value_base64: NotRequired[str]
    timestamp: NotRequired[int]


class AuditEntry(Result):
    """A result, with all that is needed to decide it again."""

    source: Source | None
    time: str
    rule: str
    versions: Versions
    received: Received
    usage: NotRequired[Any]
    judge: NotRequired[Opinion]
    decided_by: NotRequired[Literal["time", "memory", "crash"]]
    omitted: NotRequired[list[str]]
    digests: NotRequired[dict[str, str]]
    history_length: NotRequired[int]
    outline: NotRequired[Outline]
    revealed_by: NotRequired[str]


def explanation(result: Result) -> str:
    """The decision's own sentence on why, whichever gate made it."""
    decision: Any = result["decision"]
    return str(decision.get("rationale") or decision.get("failure_summary"))


def in_need_of_review(supplied: list[Supplied], most: int = 50) -> list[Supplied]:
    """The values that attempts supplied, those with the least evidence first."""
    weighed = (entry for entry in supplied if "evidence" in entry)
    return sorted(weighed, key=lambda entry: entry["evidence"]["score"])[:most]


def evidence_lines(entry: Supplied) -> list[tuple[str, str]]:
    """What a reviewer needs to know of a supplied value, each with its label."""
    evidence = entry.get("evidence")
    if not evidence:
        return []
    lines = {
        "evidence": f"{evidence['row'].replace('_', ' ')} ({evidence['score']})",
        "witness": evidence["witness"].replace("_", " ") if "witness" in evidence else None,
        "first reading": evidence.get("first_reading"),
        "second reading": evidence.get("second_reading"),
        f"the {evidence.get('found_in')} says": evidence.get("quote"),
        "of the second reading, the source says": evidence.get("second_quote"),
        "under this field's name, the source says": evidence.get("labelled_quote"),
    }
    return [(label, text) for label, text in lines.items() if text is not None]
