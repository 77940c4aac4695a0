"""Where each value of the latest answer came from, if not from the first output."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mendgate.gate.evidence.answer import Answer, is_under, is_whole
from mendgate.mending import Stage
from mendgate.records.result import Supplied
from mendgate.values.exact import Json, canonical, same
from mendgate.values.paths import Path, leaves, pointer, steps_of, value_at


@dataclass(frozen=True, slots=True)
class Supply:
    path: Path
    entry: Supplied | None
    """None for a first answer's own value, which is weighed only because it is in doubt."""
    confidence: float
    """0 for a value that lacks evidence."""
    objection: str = ""
    wants_reading: bool = False
    """It has no second reading, and one could settle it."""


class Origin(NamedTuple):
    path: Path
    value: Json
    place_in_round: int
    """Of the first answer that had this value here, whole and unblamed."""


def origins(answers: Sequence[Answer]) -> Iterator[Origin]:
    """Of each value that the last of `answers` settles."""
    latest = answers[-1]
    kept = [(answer, _kept_items(answer, latest)) for answer in answers]
    for path, value in leaves(latest.draft):
        if settles(latest, path, value):
            had = (settles(a, path, value) or is_under(path, items) for a, items in kept)
            yield Origin(path, value, next(index for index, has in enumerate(had) if has))


def lists_ended(answers: Sequence[Answer]) -> Iterator[Origin]:
    """Each list whose end an attempt gave, or a first answer that is in doubt."""
    latest = answers[-1]
    kept = {path for answer in answers for path in _kept_items(answer, latest)}
    for path, items in _lists(latest.draft):
        if not (path in latest.mended.unclosed or is_under(path, kept) or filled(latest, path)):
            index = next(n for n, answer in enumerate(answers) if _ends(answer, path, len(items)))
            if index or answers[0].doubt:
                yield Origin(path, items, index)


def second_reading_of(answers: Sequence[Answer], index: int) -> Answer | None:
    """The answer that carries it: this one, or else the next that has any."""
    return next((answer for answer in answers[index:] if answer.read_second), None)


def to_read_again(answers: Sequence[Answer]) -> list[Path]:
    """The values and the lists of the last answer that need a second reading, and have none."""
    if not answers[-1].readable:
        return []
    return [
        path
        for path, _, index in (*origins(answers), *lists_ended(answers))
        if (index or answers[0].doubt) and not filled(answers[index], path)
        if not second_reading_of(answers, index)
    ]


def _ends(answer: Answer, path: Path, length: int) -> bool:
    here = value_at(answer.draft, path)
    return isinstance(here, list) and len(here) >= length and path not in answer.mended.unclosed


def _kept_items(earlier: Answer, latest: Answer) -> set[Path]:
    """The items that only moved, as a list that a validator refused gained or lost a row."""
    kept = set()
    for path, new in _lists(latest.draft) if earlier.refused and earlier is not latest else ():
        old = value_at(earlier.draft, path)
        if isinstance(old, list) and len(old) != len(new) and earlier.is_open(path):
            left = Counter(whole_items(earlier, path).values())
            for number, item in whole_items(latest, path).items():
                if left[item]:
                    left[item] -= 1
                    kept.add((*path, number))
    return kept


def whole_items(answer: Answer, path: Path) -> dict[int, bytes]:
    """Each item of a list that has no fault, by its number, in a form that compares."""
    faulty = {place[len(path)] for place in answer.faults_at if place[: len(path)] == path != place}
    items = enumerate(value_at(answer.draft, path))
    whole = ((n, item) for n, item in items if all(is_whole(leaf) for _, leaf in leaves(item)))
    return {number: canonical(item) for number, item in whole if number not in faulty}


def _lists(value: Json, path: Path = ()) -> Iterator[tuple[Path, list[Json]]]:
    """Those that have items."""
    if value and isinstance(value, list):
        yield path, value
    for step, item in steps_of(value) if isinstance(value, dict | list) else ():
        yield from _lists(item, (*path, step))


def settles(answer: Answer, path: Path, value: Json) -> bool:
    """The answer has this very value at this place, whole and unblamed."""
    here = value_at(answer.draft, path)
    if isinstance(value, dict | list) and path in answer.mended.unclosed:
        return False
    return is_whole(here) and same(here, value) and not answer.blames(path)


def filled(answer: Answer, path: Path) -> Supply | None:
    """The value's entry, if mending filled it in."""
    for n in range(len(path) + 1) if answer.filled else ():
        if edit := answer.filled.get(path[:n]):
            entry: Supplied = {
                "path": pointer(path),
                "source": "context" if edit.stage is Stage.CONTEXT else "schema",
            }
            return Supply(path, entry, edit.confidence)
    return None


def by_person(path: Path, name: str) -> Supply:
    return Supply(path, {"path": pointer(path), "source": "person", "by": name}, 1.0)
