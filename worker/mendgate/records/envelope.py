"""A Kafka record as plain data, so that the core needs no Kafka client.

Classes that are made for each record, here and in the gate, are not frozen: a frozen one takes
several times as long to make. Treat them as values all the same.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeAlias

Headers: TypeAlias = Sequence[tuple[str, bytes | None]]


@dataclass(slots=True, unsafe_hash=True)
class Position:
    topic: str
    partition: int
    offset: int

    def __str__(self) -> str:
        return f"{self.topic}-{self.partition}-{self.offset}"

    @classmethod
    def parse(cls, text: str) -> Self | None:
        match = re.fullmatch(r"(.+)-([0-9]{1,9})-([0-9]{1,19})", text)
        return cls(match[1], int(match[2]), int(match[3])) if match else None


@dataclass(slots=True, unsafe_hash=True)
class Incoming:
    value: bytes | None
    headers: Headers = ()
    key: bytes | None = None
    position: Position | str = "record"
    """Where it was read: a place in a topic, or a file's name and line."""
    timestamp: float = 0.0
    defect: str | None = None
    """Why a part of the record could not be read, if it could not."""

    @property
    def place(self) -> Position:
        """Of a record that was read from Kafka."""
        assert isinstance(self.position, Position)
        return self.position


Writable: TypeAlias = tuple[str, bytes | None, Headers, bytes | None, int]
"""An Outgoing, or a plain tuple of its fields, which passes between processes much faster."""


class Outgoing(NamedTuple):
    topic: str
    value: bytes | None
    headers: Headers = ()
    key: bytes | None = None
    partition: int = -1
    """-1 leaves the choice to the key."""

    @property
    def size(self) -> int:
        """An upper bound on the bytes that a broker counts against a topic's limit."""
        _, value, headers, key, _ = self
        size = len(value or b"") + len(key or b"") + 128
        for name, value in headers:
            size += len(name.encode()) + len(value or b"") + 10
        return size
