"""What a list shows of a record, and what filters and searches see of it."""

import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, cast

from mendgate.gate.policy import PolicyTerms
from mendgate.operations.index.fields import field_of
from mendgate.operations.masking.mask import WITHHELD
from mendgate.records.envelope import Position
from mendgate.records.failure import Failure, OutputFailure, ToolFailure
from mendgate.records.names import INTACT_REASONS, Reason
from mendgate.records.resolution import Queue, Resolution
from mendgate.records.result import Result, explanation
from mendgate.records.topology import REPAIR
from mendgate.values.exact import Json, as_text, digest
from mendgate.values.patterns import deferred
from mendgate.values.text import shorten
from mendgate.values.times import iso_time

SEARCHED_CHARS = 50_000

_SCHEMA_REASONS = (Reason.UNKNOWN_SCHEMA, Reason.INVALID_SCHEMA, Reason.SCHEMA_VERSION_MISMATCH)
_NOT_SEARCHED = ("schema", "parameters", "attempts", "attempts_allowed")
_PARTICULARS = deferred(r"(?<![\w-])\d[\d,]*|(?<= is )[\"\[].*(?=, not | \()")
_ESCAPE = deferred(r"\\+(?:u([0-9a-fA-F]{4})|[nt])")
# Accents on Latin, Greek and Cyrillic letters, and the optional vowels of Hebrew and Arabic.
_ACCENT = deferred("[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u0670]")
# Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean do not put a space around each word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_ASCII = {code: chr(code).lower() if chr(code).isalnum() else " " for code in range(128)}
_WORD = deferred(rf"(?=\w)[{_UNSPACED}]|[^\W_{_UNSPACED}]+")


@dataclass(frozen=True, slots=True)
class Summary:
    """All of it is masked but `id`, which is for looking up and is never shown."""

    id: str
    label: str
    reason: str
    schema: str | None
    tool: str | None
    risk: str | None
    cause: str
    """What records that are one problem have in common, besides their reason and subject."""
    why: str

    @property
    def cause_id(self) -> str:
        subject = [name and name.lower() for name in (self.schema, self.tool)]
        return digest([self.reason, *subject, self.cause], 12)


@dataclass(frozen=True, slots=True)
class Row:
    """A held record in the index."""

    position: Position
    time: float
    summary: Summary
    resolution: Resolution | None
    stored: int
    """The offset where it is now, since a purge or an erasure may have moved it."""
    owner: str

    @property
    def queue(self) -> Queue:
        return cast(Queue, self.position.topic)

    @property
    def stored_at(self) -> Position:
        return Position(self.position.topic, self.position.partition, self.stored)

    @property
    def state(self) -> str:
        found, is_call = self.resolution, self.summary.tool is not None
        return f"{what_was_done(found, is_call)} by {found['by']}" if found else "open"

    def listed(self) -> dict[str, Json]:
        summary, resolution = self.summary, self.resolution
        return {
            "position": str(self.position),
            "id": summary.label,
            "held_at": iso_time(self.time),
            "reason": summary.reason,
            "schema": summary.schema,
            "tool": summary.tool,
            "risk": summary.risk,
            "why": summary.why,
            "action": resolution and resolution["action"],
            "by": resolution and resolution["by"],
            "state": self.state,
            "note": resolution and resolution.get("note"),
        }


DONE = {
    "approve": "approved",
    "edit": "edited",
    "retry": "retried",
    "reject": "rejected",
    "redrive": "redriven",
    "discard": "discarded",
}


def what_was_done(resolution: Resolution, is_call: bool) -> str:
    """An edit of a tool call is one of two opposite things."""
    if is_call and resolution["action"] == "edit":
        again = resolution["sent_to"] == REPAIR
        return "retried with new arguments" if again else "marked as having taken effect"
    return DONE[resolution["action"]]


def summarize(
    failure_id: str, shown: Result, failure: Failure | None, terms: PolicyTerms
) -> Summary:
    schema = failure.schema_ref or failure.name if isinstance(failure, OutputFailure) else None
    return Summary(
        id=failure_id,
        label=shown["id"],
        reason=str(shown["decision"]["reason_code"]),
        schema=schema and shorten(schema, 200),
        tool=shorten(failure.tool, 200) if isinstance(failure, ToolFailure) else None,
        risk=terms.risk_of(failure).value if failure else None,
        cause=shorten(_cause(shown), 200),
        why=shorten(explanation(shown), 300),
    )


def searched_text(shown: Mapping[str, Any]) -> str:
    failure = {k: v for k, v in (shown["failure"] or {}).items() if k not in _NOT_SEARCHED}
    reason, why = shown["decision"]["reason_code"], explanation(cast(Result, shown))
    parts = [shown["id"], reason, why, shown.get("key"), *failure.values(), shown.get("raw")]
    texts = (text for text in _texts(parts) if text != WITHHELD)
    written = "\n".join(texts)[:SEARCHED_CHARS]
    # A raw output is JSON text, which often writes 東 as an escape.
    return search_form(_ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else " ", written))


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield key
            yield from _texts(item)
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif value is not None:
        yield as_text(value)


def _cause(shown: Result) -> str:
    reason, failure = shown["decision"]["reason_code"], shown["failure"] or {}
    if reason in _SCHEMA_REASONS:
        return explanation(shown)
    if reason in INTACT_REASONS:
        return _PARTICULARS.sub("*", explanation(shown))
    if "failure_summary" in shown["decision"]:
        calls = [
            call for call in [failure, *(failure.get("history") or ())] if not call.get("restart")
        ]
        named = [as_text(calls[-1][k]) for k in ("status", "error_type") if calls[-1].get(k)]
        return " ".join(named) or str(shown["decision"].get("error_category"))
    paths = sorted({field_of(error["path"]) for error in shown["errors"]} - {""})
    return f"at {', '.join(paths[:3])}{' and more' * (len(paths) > 3)}" if paths else ""


def search_form(text: str) -> str:
    """Each character of an unspaced script is a word, so a phrase finds any run of them."""
    if text.isascii():  # The same result, sooner.
        return " ".join(text.translate(_ASCII).split())
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    return " ".join(_WORD.findall(unicodedata.normalize("NFC", plain).replace("ı", "i")))
