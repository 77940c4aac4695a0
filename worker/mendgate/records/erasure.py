"""An erasure: a person's word that some failures are to be forgotten, for good.

It is written to `repair-state` and to the audit in one transaction. Copies remain on the topics
that expire, so whatever reads those asks `Erased` first. It names failures by digests only, since
a key or an id may itself be personal.
"""

import hashlib
from contextlib import suppress
from typing import Literal

from typing_extensions import TypedDict

from mendgate.records.envelope import Incoming
from mendgate.records.result import Source
from mendgate.values.exact import Json, as_text, canonical, loads
from mendgate.values.times import read_time

KEY_PREFIX = b"erasure-"
ERASED_ID = "(erased)"
"""Stands for the id in a resolution that an erasure has rewritten."""
_FIRST = ("output", "prompt", "context", "tool", "arguments")


class Erasure(TypedDict):
    """Who erased, and digests of what."""

    version: Literal[1]
    id: str
    time: str
    rule: Literal["erase"]
    by: str
    erased: list[str]


class Dropped(TypedDict):
    """The only outcome of a record that was erased on its way. Its `id` is the erasure's."""

    version: Literal[1]
    id: str
    time: str
    rule: Literal["erased"]
    source: Source


def key_digest(key: bytes | None) -> str | None:
    return _digest(b"key " + key) if key else None


def failure_in(value: bytes | None) -> dict[str, Json]:
    """Of a failure record or a result. Empty if it holds none."""
    with suppress(ValueError, LookupError, TypeError):
        document = loads(value or b"")
        return {**(document["failure"] if "decision" in document else document)}
    return {}


def content_digest(value: bytes | None) -> str | None:
    """Of its first failure, which no hop changes. None if it holds none."""
    first = [*map(failure_in(value).get, _FIRST)]
    return _digest(b"failure " + canonical(first)) if first.count(None) < len(first) else None


def owner_of(key: bytes | None, value: bytes | None) -> str:
    """Whose a record is. Many people's records lack a key, so then only the content can tell."""
    return key_digest(key) or content_digest(value) or _digest(b"record " + (value or b""))


def erasure_names(failure_id: str, owner: str | None) -> tuple[str, str]:
    """Its name under any owner, and under this one: two people's failures may share an id."""
    own = failure_id.encode(errors="replace")
    return _digest(b"id " + own), _digest(f"under {owner} ".encode() + own)


def id_mark(failure_id: str) -> str:
    """It erases nothing, and says that a failure with this id was erased under some key."""
    return _digest(b"one of " + failure_id.encode(errors="replace"))


def argument_key(name: str, value: Json) -> bytes:
    """An act goes by each of its key arguments. The name keeps order 42 apart from customer 42."""
    return f"{name}={as_text(value)}".encode(errors="replace")


def read_erasure(record: Incoming) -> Erasure | None:
    """None for any other record on `repair-state`."""
    if record.key and record.key.startswith(KEY_PREFIX):
        with suppress(ValueError, LookupError, TypeError):
            found: Erasure = loads(record.value or b"")
            texts = [found["id"], found["by"], *found["erased"]]
            if read_time(found["time"]) and all(type(text) is str for text in texts):
                return found
    return None


class Erased(dict[str, Erasure]):
    """Each erasure that has been read, by the names in it."""

    def take(self, record: Incoming) -> bool:
        """Whether this record of `repair-state` is an erasure."""
        if erasure := read_erasure(record):
            self.update(dict.fromkeys(erasure["erased"], erasure))
        return erasure is not None

    def of(self, failure_id: str, key: bytes | None, value: bytes | None = None) -> Erasure | None:
        """A record that has no key goes by its `value`."""
        is_named = self and id_mark(failure_id) in self
        names = erasure_names(failure_id, owner_of(key, value)) if is_named else ()
        return next(filter(None, map(self.get, names)), None)


def _digest(data: bytes) -> str:
    return hashlib.sha256(b"mendgate " + data).hexdigest()[:32]
