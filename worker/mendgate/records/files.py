"""Read failures from a file: JSON Lines, one JSON value, or an array."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from mendgate.errors import MendgateError
from mendgate.records.envelope import Headers, Incoming
from mendgate.values.exact import Json, as_text, dumps, loads

_OPENS_A_DOCUMENT = re.compile(rb"\s*(\[\s*\{?|\{|\[\s*\{.*[,{\[])\s*")
_SPACE = re.compile(r"\s*")
_SPLITTER = json.JSONDecoder(strict=False, parse_int=str, parse_float=str)
"""Finds only where each value ends. The gate parses it, and says what is wrong with it."""


def read_failures(lines: Iterable[bytes], name: str) -> Iterator[Incoming]:
    """A line that is no failure is passed on as it is, so that the gate can give it a result.

    Raises MendgateError for a document whose records cannot be told apart.
    """
    lines = iter(lines)
    head: list[bytes] = []
    while sum(bool(line.strip()) for line in head) < 2 and (line := next(lines, None)) is not None:
        head.append(line if head else line.removeprefix(codecs.BOM_UTF8))
    if head and head[0].startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise MendgateError(f"{name} is UTF-16. Save it as UTF-8.")
    pieces: Iterable[tuple[int, bytes]] = enumerate(chain(head, lines), 1)
    if _is_a_document([line for line in head if line.strip()]):
        pieces = list(_values(b"".join(chain(head, lines)), name))
    seen, repeats = 0, 0
    for number, piece in pieces:
        if piece.strip():
            seen, repeats = number, repeats + 1 if number == seen else 1
            yield _lift(piece.strip(), f"{name}:{number}" + (f".{repeats}" if repeats > 1 else ""))


def _is_a_document(first: list[bytes]) -> bool:
    """JSON Lines has a record on each line, so its second line is not a continuation."""
    if len(first) == 2 and not _OPENS_A_DOCUMENT.fullmatch(first[0]):
        opens_and_goes_on = first[0].lstrip()[:1] in b"[{" and not _parses(first[0])
        return opens_and_goes_on and bool(re.match(rb'\s*(,|"[^"]*"\s*:|[]}]\s*$)', first[1]))
    if len(first) == 2:
        return not (first[0].strip() == b"{" and _parses(first[1]))
    return bool(first and re.match(rb"\s*\[\s*[]{]", first[0]))


def _parses(line: bytes) -> bool:
    try:
        loads(line)
    except ValueError:
        return False
    return True


def _values(data: bytes, name: str) -> Iterator[tuple[int, bytes]]:
    """The items of an array, or values one after another as jq prints them, each with its line."""
    text = data.decode(errors="surrogateescape")
    line, counted = 1, 0
    try:
        for start, end in _spans(text):
            line, counted = line + text.count("\n", counted, start), start
            yield line, text[start:end].encode(errors="surrogateescape")
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise MendgateError(f"{name} is not JSON at {where}: {error.msg.lower()}.") from None
    except RecursionError:
        raise MendgateError(f"{name} is nested too deep to read, after line {line}.") from None


def _spans(text: str) -> Iterator[tuple[int, int]]:
    def skip(index: int) -> int:
        space = _SPACE.match(text, index)
        return space.end() if space else index

    at, in_array = skip(0), False
    while at < len(text) or in_array:
        if text[at : at + 1] == ("]" if in_array else "["):
            at, in_array = skip(at + 1), not in_array
            continue
        end = _SPLITTER.raw_decode(text, at)[1]
        yield at, end
        at = skip(end)
        if in_array and text[at : at + 1] == ",":
            at = skip(at + 1)
        elif in_array and text[at : at + 1] != "]":
            raise json.JSONDecodeError("Expecting ',' or ']'", text, at)


def _lift(value: bytes, position: str) -> Incoming:
    """Take `headers` and `key` off the record, where they would be in Kafka."""
    if (b'"headers"' in value or b'"key"' in value) and _parses(value):
        document = loads(value)
        if isinstance(document, dict) and document.keys() & {"headers", "key"}:
            headers, key = document.pop("headers", None), document.pop("key", None)
            if not isinstance(headers, dict | None):
                return Incoming(value, position=position, defect='"headers" is not an object.')
            return Incoming(dumps(document), _headers(headers or {}), _bytes(key), position)
    return Incoming(value, position=position)


def _headers(table: dict[str, Json]) -> Headers:
    return [(name, _bytes(value)) for name, value in table.items()]


def _bytes(value: Json) -> bytes | None:
    return None if value is None else as_text(value).encode()
