"""Read failures from a file: JSON Lines, one JSON value, or an array."""

import json
import re
from collections.abc import Iterable, Iterator
from io import StringIO

from mendgate.errors import MendgateError
from mendgate.records.envelope import Incoming
from mendgate.values.exact import Json, as_text, dumps, loads

_SPACE = re.compile(r"\s*")
_ARRAY_OF_RECORDS = re.compile(r"\[\s*(?:[{\]]|\Z)")
_REST_OF_LINE = re.compile(r".*")
_CONTINUATION = re.compile(r'\n\s*(?:,|"[^"\n]*"\s*:|[]}]\s*$)', re.MULTILINE)
_SPLITTER = json.JSONDecoder(strict=False, parse_int=str, parse_float=str)
"""Finds only where each value ends. The gate parses it, and says what is wrong with it."""


def read_failures(lines: Iterable[bytes], name: str) -> Iterator[Incoming]:
    """A line that is no failure is passed on as it is, so that the gate can give it a result.

    Raises MendgateError for a document whose records cannot be told apart.
    """
    seen, repeats = 0, 0
    for number, value in _Stream(lines, name).values():
        seen, repeats = number, repeats + 1 if number == seen else 1
        position = f"{name}:{number}" + (f".{repeats}" if repeats > 1 else "")
        yield _lift(value.strip(), position)


class _Stream:
    """Decodes one value after another, and reads only as far as the next one needs."""

    def __init__(self, lines: Iterable[bytes], name: str) -> None:
        self._lines, self._name = iter(lines), name
        self._text, self._at, self._line = "", 0, 1

    def values(self) -> Iterator[tuple[int, bytes]]:
        """Each record's first line and its bytes."""
        # UTF-16 has other bytes for a line's end too, so not even its records can be told apart.
        if self._has_more() and self._text.startswith(("\udcff\udcfe", "\udcfe\udcff")):
            raise MendgateError(f"{self._name} is UTF-16. Save it as UTF-8.")
        while self._has_more() and _ARRAY_OF_RECORDS.match(self._text, self._at):
            self._take(self._at + 1)
            yield from self._items()
        while self._has_more():
            yield self._line, _encoded(self._take(self._end_of_record()))

    def _items(self) -> Iterator[tuple[int, bytes]]:
        while not (self._has_more() and self._text[self._at] == "]"):
            yield self._line, _encoded(self._take(self._end_of_value()))
            if not (self._has_more() and self._text[self._at] in ",]"):
                raise self._broken("Expecting ',' or ']'", self._at)
            self._take(self._at + (self._text[self._at] == ","))
        self._take(self._at + 1)

    def _end_of_record(self) -> int:
        """A record has its lines to itself. One that is broken and has one line ends with it."""
        try:
            return self._end_of(_REST_OF_LINE, self._end_of_value())
        except MendgateError:
            end = self._end_of(_REST_OF_LINE, self._at)
            if self._text[self._at] == "{" and _CONTINUATION.match(self._text, end):
                raise
            return end

    def _end_of_value(self) -> int:
        while True:
            try:
                return _SPLITTER.raw_decode(self._text, self._at)[1]
            except json.JSONDecodeError as error:
                if error.pos < len(self._text) or not self._read():
                    raise self._broken(error.msg, error.pos) from None
            except RecursionError:
                raise self._broken("nested too deep to read", self._at) from None

    def _has_more(self) -> bool:
        while True:
            self._take(self._end_of(_SPACE, self._at))
            if self._at < len(self._text) or not self._read():
                return self._at < len(self._text)

    def _read(self) -> bool:
        """At least double what is in hand, so that a long value is decoded only a few times."""
        kept, new = self._text[self._text.rfind("\n", 0, self._at) + 1 :], StringIO()
        while new.tell() <= len(kept) and (line := next(self._lines, None)):
            new.write(_decoded(line))
        if new.tell():
            self._at -= len(self._text) - len(kept)
            self._text = kept + new.getvalue()
        return bool(new.tell())

    def _take(self, end: int) -> str:
        taken, self._at = self._text[self._at : end], end
        self._line += taken.count("\n")
        return taken

    def _end_of(self, pattern: re.Pattern[str], start: int) -> int:
        return match.end() if (match := pattern.match(self._text, start)) else start

    def _broken(self, cause: str, at: int) -> MendgateError:
        line = self._line + self._text.count("\n", self._at, at)
        where = f"line {line}, column {at - self._text.rfind(chr(10), 0, at)}"
        return MendgateError(f"{self._name} is not JSON at {where}: {cause.lower()}.")


def _decoded(line: bytes) -> str:
    """Bytes that are not UTF-8 are kept, so that the gate refuses their record and no other."""
    return line.decode("utf-8-sig", "surrogateescape")


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _lift(value: bytes, position: str) -> Incoming:
    """Take `headers` and `key` off the record, where they would be in Kafka."""
    if b'"headers"' in value or b'"key"' in value:
        try:
            document = loads(value)
        except ValueError:
            document = None
        if isinstance(document, dict) and document.keys() & {"headers", "key"}:
            headers, key = document.pop("headers", None), document.pop("key", None)
            if not isinstance(headers, dict | None):
                return Incoming(value, position=position, defect='"headers" is not an object.')
            pairs = [(name, _bytes(text)) for name, text in (headers or {}).items()]
            return Incoming(dumps(document), pairs, _bytes(key), position)
    return Incoming(value, position=position)


def _bytes(value: Json) -> bytes | None:
    return None if value is None else as_text(value).encode()


def in_batches(records: Iterable[Incoming], most: int, overhead: int) -> Iterator[list[Incoming]]:
    """Of a little over `most` bytes, where each record counts `overhead` bytes more than it has."""
    batch, size = list[Incoming](), 0
    try:
        for record in records:
            batch.append(record)
            size += len(record.value or b"") + overhead
            if size > most:
                yield batch
                batch, size = [], 0
    except MendgateError:  # The records ahead of a broken place still get their results.
        yield batch
        raise
    if batch:
        yield batch
