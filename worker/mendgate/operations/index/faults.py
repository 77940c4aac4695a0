"""Which fields of an output were at fault, and in what way, in words that hold no user's value."""

import re
from collections.abc import Iterator

from mendgate.mending import Gap, Stage, mend
from mendgate.mending.kinds import EditKind
from mendgate.mending.names import fold
from mendgate.operations.masking import MASK, WITHHELD, Mask
from mendgate.records.names import Reason
from mendgate.records.result import AuditEntry
from mendgate.values.exact import Json
from mendgate.values.faults import FaultKind
from mendgate.values.limits import TooLargeError
from mendgate.values.paths import ABSENT, Path, leaves, pointer, steps_in
from mendgate.values.text import shorten

MOST_FIELDS = 20

_INDEX = re.compile(r"/\d+(?=/|$)")
_MENDS = {kind.label: kind.stage for kind in EditKind}
_FILLED = {"context": "missing", "const": "missing"}
_BY_REASON: dict[str, str] = {
    Reason.TRUNCATED: "cut_off",
    Reason.SYNTACTIC_ONLY: "broken_syntax",
    Reason.UNREADABLE_OUTPUT: "unreadable",
    Reason.IRREPARABLE_STRUCTURE: "unreadable",
    Reason.MISSING_REQUIRED_DATA: "missing",
}


def faults_of(entry: AuditEntry, mask: Mask) -> tuple[list[str], list[str]]:
    """The fields and the kinds of fault, each once."""
    found = list(_faults(entry))
    kinds = {kind for _, kind in found}
    if "failure_summary" in entry["decision"]:
        kinds.add(_call_fault(entry))
    elif "omitted" in entry or not kinds:
        kinds |= {_FILLED.get(kind, kind) for kind in _outlined_mends(entry)}
        if entry["decision"]["reason_code"] != Reason.MENDED or not kinds:
            kinds.add(_by_reason(entry))
    places = (_masked(path, mask) if mask else path for path, _ in found if path)
    fields = dict.fromkeys(shorten(field_of(path), 100) for path in places)
    return list(fields)[:MOST_FIELDS], sorted(kinds)


def field_of(path: str) -> str:
    """The items of a list are one field."""
    return _INDEX.sub("/*", path)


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
        # An error that was stored without a code is named by its decision's reason.
        yield error["path"], error.get("code") or _BY_REASON.get(reason, "invalid")
    # A failure that was reported with its attempts shows what was wrong only by what they changed.
    wrong = {error["path"] for error in errors}
    changed = [s["path"] for s in entry["supplied"] if s["source"] == "attempt"]
    if changed := [path for path in changed if path not in wrong]:
        yield from _first_faults(entry["failure"] or {}, changed)


def _first_faults(failure: Json, paths: list[str]) -> Iterator[tuple[str, str]]:
    """The first output is read without its schema, which might never end, or be elsewhere."""
    try:
        first = mend(failure.get("output"), True, finish_reason=failure.get("finish_reason"))
    except TooLargeError:
        return
    is_cut = any(fault.kind is FaultKind.CUT_OFF for fault in first.errors)
    if first.draft is ABSENT:
        yield "", "cut_off" if is_cut else "unreadable"
        return
    # Only the schema would take off a wrapper, or settle the spelling of a key.
    lengths = {path.count("/") for path in paths}
    written = {
        steps[wrappers : wrappers + length]
        for path, leaf in leaves(first.draft)
        if (steps := _folded(pointer(path))) and not (is_cut and isinstance(leaf, Gap))
        for wrappers in range(3)
        for length in lengths
    }
    for path in paths:
        is_there = not path or _folded(path) in written
        yield path, "invalid" if is_there else "cut_off" if is_cut else "missing"


def _folded(path: str) -> tuple[str, ...]:
    return tuple(map(fold, path.split("/")[1:]))


def _outlined_mends(entry: Json) -> list[str]:
    return [kind for kind in entry.get("outline", {}).get("edits", ()) if kind in _MENDS]


def _by_reason(entry: AuditEntry) -> str:
    reason = entry["decision"]["reason_code"]
    is_sound = reason in (Reason.VALID, Reason.MENDED)
    return "not_known" if is_sound else _BY_REASON.get(reason) or reason.lower()


def _call_fault(entry: Json) -> str:
    status = (entry["failure"] or {}).get("status")
    if type(status) is int and 100 <= status <= 599:
        return f"status_{status}"
    return f"{str(entry['decision'].get('error_category')).lower()}_error"


def _masked(path: str, mask: Mask) -> str:
    """A masked field is one field, whatever is below it."""
    shown: Path = ()
    for step in steps_in(mask.path(path)):
        if not mask.covers(shown):
            shown += ("*" if step in (MASK, WITHHELD) else step,)
    return pointer(shown)
