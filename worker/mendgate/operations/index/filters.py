"""Which records a command or a page is about."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from mendgate.errors import MendgateError
from mendgate.operations.index.summary import Summary
from mendgate.operations.index.words import words
from mendgate.records.names import Reason, Risk
from mendgate.settings.spelling import did_you_mean
from mendgate.values.text import quote
from mendgate.values.times import read_time

State: TypeAlias = Literal["open", "resolved", "all"]

MAX_SEARCH_CHARS = 500

_DURATION = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?([smhdw])")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


@dataclass(frozen=True, slots=True)
class Filter:
    """A record must meet every field that is given, and one value of each."""

    reasons: tuple[str, ...] = ()
    schemas: tuple[str, ...] = ()
    """`name` is any version of it."""
    tools: tuple[str, ...] = ()
    risks: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    recipients: tuple[str, ...] = ()
    cause: str | None = None
    cause_id: str | None = None
    """Exactly the records that one `CauseCount` counts."""
    since: float | None = None
    until: float | None = None
    text: str | None = None
    """Words in a row. The last may be the start of one."""
    state: State = "open"

    def __post_init__(self) -> None:
        _check("reason", self.reasons, list(Reason))
        _check("risk", self.risks, list(Risk))
        if self.text and len(self.text) > MAX_SEARCH_CHARS:
            raise MendgateError(f"A search has at most {MAX_SEARCH_CHARS} characters.")
        if self.text and not self.phrase:
            raise MendgateError(f"The search {quote(self.text)} has no letter or digit to find.")

    @property
    def phrase(self) -> str:
        return words(self.text or "")

    def admits(
        self, summary: Summary, time: float, text: str, recipient: str | None = None
    ) -> bool:
        """For records outside the index, which asks the same in SQL. `text` is `searched_text`."""
        schema = (summary.schema or "").lower()
        tests: list[tuple[Sequence[str], list[str | None]]] = [
            (self.reasons, [summary.reason]),
            (self.risks, [summary.risk]),
            (self.ids, [summary.id]),
            ([name.lower() for name in self.schemas], [schema, schema.partition("@")[0]]),
            ([name.lower() for name in self.tools], [(summary.tool or "").lower()]),
            ([name.lower() for name in self.recipients], [(recipient or "").lower()]),
        ]
        return (
            all(not wanted or any(value in wanted for value in own) for wanted, own in tests)
            and (self.since is None or time >= self.since)
            and (self.until is None or time <= self.until)
            and (not self.text or f" {self.phrase}" in f" {text}")
        )


def constant(name: str) -> str:
    """`unknown-schema` is UNKNOWN_SCHEMA."""
    return re.sub(r"[ -]", "_", name.strip().upper())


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


def _check(noun: str, given: tuple[str, ...], known: list[str]) -> None:
    for name in given:
        if name not in known:
            hint = did_you_mean(name, map(str, known)) or f" There are {', '.join(known)}."
            raise MendgateError(f"There is no {noun} {quote(name)}.{hint}")
