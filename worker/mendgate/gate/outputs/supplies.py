"""Where each value of the latest answer came from, if not from the first output."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mendgate.gate.outputs.answers import Answer, is_whole
from mendgate.mending import Stage
from mendgate.records.result import Supplied
from mendgate.values.exact import Json, same
from mendgate.values.paths import Path, leaves, pointer, value_at


@dataclass(frozen=True, slots=True)
class Supply:
    path: Path
    entry: Supplied
    confidence: float
    """0 for a value that lacks evidence."""
    objection: str = ""


class Origin(NamedTuple):
    path: Path
    value: Json
    place_in_round: int
    """Of the first answer that had this value here, whole and unblamed."""


def origins(answers: Sequence[Answer]) -> Iterator[Origin]:
    """Of each value that the last of `answers` settles."""
    latest = answers[-1]
    for path, value in leaves(latest.draft):
        if settles(latest, path, value):
            index = next(i for i, answer in enumerate(answers) if settles(answer, path, value))
            yield Origin(path, value, index)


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
