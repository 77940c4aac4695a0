"""What the gate made of each value of a held output, and which of them a reviewer then changed."""

from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from itertools import islice

from mendgate.operations.index.faults import field_of
from mendgate.operations.masking import Mask
from mendgate.records.names import Route
from mendgate.values.exact import Json
from mendgate.values.paths import leaves, pointer

MOST_VALUES = 2000


class Standing(StrEnum):
    """A value may have several."""

    ACCEPTED = "accepted"
    """The gate would have accepted it."""
    UNWITNESSED = "unwitnessed"
    """Only its own model vouches for it: it wants the policy's trust, or rests on it."""
    TRUSTED = "trusted"
    """It rests on that trust."""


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
