"""Decide a file's records, many at a time."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from mendgate.deciding.decider import Decider
from mendgate.errors import MendgateError
from mendgate.gate.decide import Decided
from mendgate.records.envelope import Incoming
from mendgate.records.result import Result
from mendgate.values.exact import dumps

Shown = TypeVar("Shown")

_BYTES_AT_ONCE = 200_000


def as_line(decided: Decided) -> bytes:
    return dumps(decided.result) + b"\n"


def as_line_with_rule(decided: Decided) -> bytes:
    return dumps({**decided.result, "rule": decided.ruling.rule}) + b"\n"


def with_rule(decided: Decided) -> tuple[Result, str]:
    return decided.result, decided.ruling.rule


def in_batches(
    decider: Decider, records: Iterator[Incoming], show: Callable[[Decided], Shown], *, singly: bool
) -> Iterator[Shown]:
    """What `show` makes of each decision, in order. `singly` reads no record ahead."""
    for batch in _batches(records, 0 if singly else _BYTES_AT_ONCE):
        while batch:
            yield from (values := decider.decide_some(batch, show))
            del batch[: len(values)]


def _batches(records: Iterator[Incoming], most: int) -> Iterator[list[Incoming]]:
    batch: list[Incoming] = []
    size = 0
    try:
        for record in records:
            batch.append(record)
            size += len(record.value or b"") + 100
            if size > most:
                yield batch
                batch, size = [], 0
    except MendgateError:  # The records ahead of a broken place still get their results.
        yield batch
        raise
    yield batch
