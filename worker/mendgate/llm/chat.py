"""What it means to ask a model: chat messages and a schema go in, and a text comes out."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from mendgate.adapters.foreign import jsonable, writable
from mendgate.mending.extract.responses import as_output
from mendgate.reading.messages import Response
from mendgate.records.result import Usage
from mendgate.values.exact import Json, as_text

_CHARS_PER_TOKEN = 3
_TOKENS_PER_ATTACHMENT = 1500
_AT_LEAST_A_TOKEN = re.compile(r"[\u3040-\ud7af]{1,3}|[^\W\d]+|\d{1,3}")
"""A word, or up to three digits or East Asian characters."""
_SMALLEST_WINDOW = 1024
_OFF_THE_WINDOW = range(-3, 2)


class Trouble(StrEnum):
    THROTTLED = "throttled"
    """Rate-limited or overloaded. Never the record's fault."""
    DOWN = "down"
    """A timeout, a broken connection or a server error. Now and then one record causes it."""
    DENIED = "denied"
    """A bad key, a spent quota, or a wrong address or model name."""
    BAD_REQUEST = "bad_request"
    """Either the record or the settings."""
    REJECTED = "rejected"
    """This record alone: too long, refused or filtered."""


@dataclass(eq=False, repr=False)
class LlmError(Exception):
    """`summary` is safe to log. `detail` is the server's text, which may quote the record."""

    trouble: Trouble
    summary: str
    detail: str = ""
    retry_after: float = 0
    status: int | None = None

    def __post_init__(self) -> None:
        super().__init__(self.summary)


@dataclass(frozen=True, slots=True)
class ChatRequest:
    model: str
    messages: list[dict[str, Json]]
    """In the shape of OpenAI's chat completions."""
    schema: Json = None
    """Of the reply. The messages hold it too, so a model that cannot enforce it may ignore it."""

    @property
    def estimated_tokens(self) -> int:
        return sum(
            _TOKENS_PER_ATTACHMENT if text is None else len(text) // _CHARS_PER_TOKEN
            for text in self._texts()
        )

    def was_cut(self, tokens: int) -> bool:
        """Ollama cuts a prompt to its context window or half of it, and only the count shows that.

        No tokeniser is known here, so the count must be far too low, or low and a window's size.
        """
        if tokens < _SMALLEST_WINDOW - 1:
            return False
        text = "\n".join(filter(None, self._texts()))
        fewest = len(_AT_LEAST_A_TOKEN.findall(text))
        if any((tokens + off).bit_count() == 1 for off in _OFF_THE_WINDOW):
            return tokens < max(fewest, len(text) / 4.5)
        return tokens < min(fewest, len(text) / 8)

    def _texts(self) -> list[str | None]:
        """None stands for an attachment."""
        contents = (message["content"] for message in self.messages)
        parts = (p for c in contents for p in ([{"text": c}] if isinstance(c, str) else c))
        return [part.get("text") for part in parts]


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    finish_reason: str | None
    usage: Usage
    refusal: str | None = None
    model: str | None = None
    """Who answered, where the request's `model` has no say in that."""


def completion_of(response: Response, request: ChatRequest, usage: Usage) -> Completion:
    output = as_output(response, request.schema)
    reason = response.finish_reason
    refusal = response.refusal or ("filtered" if reason == "content_filter" else None)
    return Completion(writable(as_text(jsonable(output))), reason, usage, refusal)


class Chat(Protocol):
    """All that a repairer needs of a model."""

    def ask(self, request: ChatRequest) -> Completion:
        """Raises LlmError if the model rejects this one record, which costs an attempt."""


def chat_messages(system: str, user: str | list[Json]) -> list[dict[str, Json]]:
    return [{"role": "system", "content": system}, {"role": "user", "content": user}]
