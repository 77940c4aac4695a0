"""What an audit entry says of single fields, in words that hold no user's value.

That is which were at fault and in what way, what the gate made of each value that it held, and
which of those a reviewer then changed.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from itertools import islice

from mendgate import mending
from mendgate.mending import Gap, Stage
from mendgate.mending.kinds import EditKind
from mendgate.mending.names import fold
from mendgate.operations.masking.mask import WITHHELD, Mask
from mendgate.operations.masking.texts import MASK
from mendgate.records.names import Reason, Route
from mendgate.records.result import AuditEntry
from mendgate.values.exact import Json
from mendgate.values.faults import FaultKind
from mendgate.values.limits import TooLargeError
from mendgate.values.paths import ABSENT, Path, leaves, pointer, steps_in
from mendgate.values.text import shorten

MOST_FIELDS, MOST_VALUES = 20, 2000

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


class Standing(StrEnum):
    """A value may have several."""

    ACCEPTED = "accepted"
    """The gate would have accepted it."""
    UNWITNESSED = "unwitnessed"
    """Only its own model vouches for it: it wants the policy's trust, or rests on it."""
    TRUSTED = "trusted"
    """It rests on that trust."""


def fault_marks(entry: Json, mask: Mask) -> list[str]:
    """The fields and the kinds of fault, each once."""
    found = list(_faults(entry))
    kinds = {kind for _, kind in found}
    if "failure_summary" in entry["decision"]:
        kinds.add(_call_fault(entry))
    elif "omitted" in entry or not kinds:
        outlined = entry.get("outline", {}).get("edits", ())
        kinds |= {_FILLED.get(kind, kind) for kind in outlined if kind in _MENDS}
        if entry["decision"]["reason_code"] != Reason.MENDED or not kinds:
            kinds.add(_by_reason(entry))
    places = (_masked(path, mask) if mask else path for path, _ in found if path)
    fields = dict.fromkeys(f"field:{shorten(field_of(path), 100)}" for path in places)
    return [*islice(fields, MOST_FIELDS), *(f"fault:{kind}" for kind in sorted(kinds))]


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
        first = mending.mend(
            failure.get("output"), True, finish_reason=failure.get("finish_reason")
        )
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


def review_mark(standing: str, fate: str, field: str) -> str:
    """A fate is `seen` or `changed`. A record that has the second has the first too."""
    return f"review:{standing} {fate} {field}"


def standings_of(entry: Json, mask: Mask, *, is_named: bool) -> dict[str, list[Standing]]:
    """By path. A schema without a name, or a key that a mask hides, cannot be given trust."""
    found: dict[str, list[Standing]] = {error["path"]: [] for error in entry["errors"]}
    for supplied in entry["supplied"]:
        if evidence := supplied.get("evidence"):
            path, trusted = supplied["path"], evidence.get("witness") == "trusted"
            wants = evidence.get("wants_witness") and is_named and mask.path(path) == path
            found[path] = [
                *[Standing.ACCEPTED] * (evidence["score"] > 0 and path not in found),
                *[Standing.UNWITNESSED] * bool(trusted or wants),
                *[Standing.TRUSTED] * trusted,
            ]
    offered = entry.get("proposal", entry.get("salvage", {}))
    for place, _ in islice(leaves(offered), MOST_VALUES):
        if not any(pointer(place[:depth]) in found for depth in range(1, len(place) + 1)):
            found.setdefault(pointer(place), [Standing.ACCEPTED])
    return {mask.path(path): own for path, own in found.items() if own and path}


def changes_of(entry: Json, mask: Mask) -> list[str] | None:
    """The paths that a person's action changed. None if the audit does not tell."""
    if "omitted" in entry:
        return None
    return [mask.path(e["path"]) for e in entry["edits"] if e["kind"] == "edited_by_person"]


def review_marks(
    standings: Mapping[str, Sequence[str]], route: str, changes: Sequence[str]
) -> Iterator[str]:
    """Where no value was published, only those that needed trust are taken to be the reason."""
    for path, own in standings.items():
        touched = (f"{path}/".startswith(f"{at}/") or at.startswith(f"{path}/") for at in changes)
        changed = route != Route.REPAIRED or any(touched)
        for standing in own if route == Route.REPAIRED or Standing.UNWITNESSED in own else ():
            for fate in ("seen", "changed")[: 1 + changed]:
                yield review_mark(standing, fate, field_of(path))
