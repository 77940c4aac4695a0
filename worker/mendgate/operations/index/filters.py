"""Which records or failures a command or a page is about: read once, and asked only in SQL."""

import re
import sqlite3
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypeAlias, get_args

from mendgate.errors import MendgateError
from mendgate.operations.index.hops import Ending
from mendgate.operations.index.summary import Row, search_form
from mendgate.records.erasure import key_digest
from mendgate.records.names import Reason, Risk
from mendgate.settings.spelling import did_you_mean
from mendgate.values.exact import dumps
from mendgate.values.text import quote
from mendgate.values.times import read_time

State: TypeAlias = Literal["open", "resolved", "all"]
Dimension: TypeAlias = Literal["schema", "tool", "prompt_version", "model"]

DIMENSIONS: tuple[Dimension, ...] = get_args(Dimension)
FAMILIES = ("ending", "field", "fault", "proposal", "review")
"""Of the marks that a failure counts towards."""
PROPOSALS = ("kept", "changed", "refused")
LISTED = "IN (SELECT value FROM json_each(?))"
MAX_SEARCH_CHARS = 500

_DURATION = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?([smhdw])")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_PLACE = ", ".join(f"json_extract(value, '$[{n}]')" for n in range(3))
_STATES = {"open": "open = 1", "resolved": "open = 0", "all": "open IN (0, 1)"}


@dataclass(frozen=True, slots=True)
class Filter:
    """A record must meet every field that is given, and one value of each."""

    reasons: tuple[str, ...] = ()
    schemas: tuple[str, ...] = ()
    """`name` is any version of it."""
    tools: tuple[str, ...] = ()
    risks: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    """Kafka keys, each as it is written."""
    recipients: tuple[str, ...] = ()
    cause_id: str | None = None
    """Exactly the records that one `CauseCount` counts."""
    places: str | None = None
    """Exactly the records that `of` was given, in a few bytes each."""
    since: float | None = None
    until: float | None = None
    text: str | None = None
    """Words in a row. The last may be the start of one."""
    state: State = "open"
    exactly: dict[Dimension, tuple[str | None, ...]] = field(default_factory=dict)
    """One group of the insights. None is a failure that names no such thing."""
    marks: tuple[str, ...] = ()
    """Such as `ending:held`. A failure must have them all."""

    def __post_init__(self) -> None:
        _check("reason", self.reasons, list(Reason))
        _check("risk", self.risks, list(Risk))
        _check("state", [self.state], list(_STATES))
        for family, _, name in (mark.partition(":") for mark in self.marks):
            if known := {"ending": list(Ending), "proposal": PROPOSALS}.get(family):
                _check(family, [name], known)
        if self.text and len(self.text) > MAX_SEARCH_CHARS:
            raise MendgateError(f"A search has at most {MAX_SEARCH_CHARS} characters.")
        if self.text and not search_form(self.text):
            raise MendgateError(f"The search {quote(self.text)} has no letter or digit to find.")

    @classmethod
    def read(cls, given: Mapping[str, Any], now: float, state: State = "open") -> Self:
        """From flags or an address, where each name has a text or a list. Raises MendgateError."""

        def texts(name: str) -> tuple[str, ...]:
            value = given.get(name) or ()
            return (value,) if isinstance(value, str) else tuple(value)

        marks = {family: name for family in FAMILIES for name in texts(family)}
        if "field" in marks:
            marks["field"] = "/" + marks["field"].removeprefix("/")
        return cls(
            reasons=_constants(texts("reason")),
            risks=_constants(texts("risk")),
            schemas=texts("schema"),
            tools=texts("tool"),
            ids=texts("id"),
            keys=texts("key"),
            recipients=texts("recipient"),
            cause_id=given.get("cause_id"),
            since=moment(given["since"], now) if given.get("since") else None,
            until=moment(given["until"], now) if given.get("until") else None,
            text=given.get("text"),
            state=state,
            exactly={name: texts(name) for name in ("prompt_version", "model") if texts(name)},
            marks=tuple(map(":".join, marks.items())),
        )

    @classmethod
    def of(cls, rows: Iterable[Row]) -> Self:
        places = [(r.position.partition, r.position.offset, milliseconds(r.time)) for r in rows]
        return cls(state="all", places=dumps(places).decode())

    def sql(self, columns: Collection[str]) -> tuple[str, list[object]]:
        """What it asks of a table with these columns, and the values to bind."""
        caseless = f"COLLATE NOCASE {LISTED}"
        name = "substr(schema, 1, instr(schema || '@', '@') - 1)"
        time = "settled" if self.state == "resolved" else "time"
        found = "+n IN (SELECT rowid FROM words WHERE words MATCH ?)"
        places = f"SELECT {_PLACE} FROM json_each(?)"
        keys = tuple(key_digest(key.encode()) for key in self.keys)
        tests: list[tuple[str, str, object]] = [
            ("open", _STATES[self.state], True),
            ("reason", f"reason {LISTED}", self.reasons),
            ("schema", f"(schema {caseless} OR {name} {caseless})", self.schemas),
            ("tool", f"tool {caseless}", self.tools),
            ("risk", f"risk {LISTED}", self.risks),
            ("recipient", f"recipient {caseless}", self.recipients),
            ("id", f"id {LISTED}", self.ids),
            ("key", f"key {LISTED}", keys),
            ("steps", f"id IN (SELECT id FROM steps WHERE key {LISTED})", keys),
            ("cause_id", "cause_id = ?", self.cause_id),
            ("offset", f"(partition, offset, time) IN ({places})", self.places),
            ("time", f"{time} >= ?", self.since and milliseconds(self.since)),
            ("time", f"{time} <= ?", self.until and milliseconds(self.until)),
            # The plus keeps SQLite on the covering index, which is quicker when most records match.
            ("words", found, f'"{search_form(self.text)}" *' if self.text else None),
            *(("marks", "instr(marks, ?)", dumps(mark).decode()) for mark in self.marks),
            *(
                (own, f"EXISTS (SELECT 1 FROM json_each(?) WHERE value IS {own})", names)
                for own, names in self.exactly.items()
            ),
        ]
        clauses, values = [], list[object]()
        for column, clause, value in tests:
            if column in columns and value not in (None, ()):
                clauses.append(clause)
                bound = dumps(value).decode() if isinstance(value, tuple) else value
                values += [bound] * clause.count("?")
        return " AND ".join(clauses) or "1", values

    def admits(self, row: Mapping[str, object]) -> bool:
        """For a record outside the index, given as the columns that it would have there."""
        clause, values = self.sql(row)
        if not values:
            return True
        query = f"SELECT 1 FROM (SELECT {', '.join(f'? AS {name}' for name in row)}) WHERE {clause}"
        with closing(sqlite3.connect(":memory:")) as connection:
            return bool(connection.execute(query, [*row.values(), *values]).fetchone())

    def finds(self, searched: str) -> bool:
        """Whether its `text` is in a record's `searched_text`, as the index would find it."""
        return f" {search_form(self.text or '')}" in f" {searched}"


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


def moment(text: str, now: float) -> float:
    """A time, or a length of time before now."""
    if match := _DURATION.fullmatch(text.strip().lower()):
        return now - float(match[1]) * _SECONDS[match[2]]
    try:
        return read_time(text.strip())
    except (ValueError, OverflowError):
        raise MendgateError(
            f"{quote(text)} is no time. Write a length such as 30m, 2h or 7d, "
            "or a moment such as 2027-01-31T09:00 (UTC unless it names a zone)."
        ) from None


def dimension_named(written: str) -> Dimension:
    if (name := written.lower().replace("-", "_")) not in DIMENSIONS:
        raise MendgateError(f"Cannot group by {quote(written)}. There are {', '.join(DIMENSIONS)}.")
    return name


def _constants(texts: Sequence[str]) -> tuple[str, ...]:
    """`unknown-schema` is UNKNOWN_SCHEMA, and commas part several."""
    return tuple(re.sub(r"[ -]", "_", n.strip().upper()) for text in texts for n in text.split(","))


def _check(noun: str, given: Sequence[str], known: Sequence[str]) -> None:
    for name in given:
        if name not in known:
            hint = did_you_mean(name, map(str, known)) or f" There are {', '.join(known)}."
            raise MendgateError(f"There is no {noun} {quote(name)}.{hint}")
