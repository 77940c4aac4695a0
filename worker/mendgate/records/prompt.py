"""A failure's prompt, whether text or chat messages, as turns of words and attachments."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from mendgate.records.attachments import UNSENDABLE, attachment, from_base64
from mendgate.values.exact import Json

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "developer": "system"}
_DATA_URL = re.compile(r"data:([\w.+-]+/[\w.+-]+);base64,([A-Za-z0-9+/=]+)")
_CALLS = ("tool_use", "toolUse", "tool_call", "function_call", "functionCall", "function")
_WORDLESS_PARTS = ("thinking", "redacted_thinking", "reasoning")
_NO_WORDS = frozenset(
    {"role", "type", "id", "tool_use_id", "tool_call_id", "call_id", "cache_control", "signature"}
)


@dataclass(slots=True)
class Turn:
    role: str = "user"
    texts: list[str] = field(default_factory=list)
    attachments: list[Json] = field(default_factory=list)
    calls: list[Json] = field(default_factory=list)
    """The arguments of each tool that the model called."""

    @property
    def text(self) -> str:
        """Parts stay apart, so that two numbers cannot run together."""
        return "\n".join(filter(None, self.texts))

    def take(self, content: Json) -> None:
        if isinstance(content, str):
            for media_type, data in _DATA_URL.findall(content):
                self._attach(from_base64(data, media_type))
            self.texts.append(_DATA_URL.sub("", content))
        elif isinstance(content, list | tuple):
            for part in content:
                self.take(part)
        elif isinstance(content, Mapping):
            self._take_part(content)
        elif isinstance(content, int | float | Decimal | date):
            self.texts.append(str(content))
        elif content is not None:  # Such as an image library's object.
            self.attachments.append(UNSENDABLE)

    def _take_part(self, part: Mapping[str, Json]) -> None:
        kind = part.get("type")
        if (attached := attachment(part)) is not None:
            self._attach(attached)
        elif (call := _call_in(part)) is not None:
            self.calls += [call[name] for name in ("arguments", "input", "args") if name in call]
        elif isinstance(part.get("text"), str):
            self.take(part["text"])
        elif kind not in _WORDLESS_PARTS:
            self.take([item for name, item in part.items() if name not in _NO_WORDS])

    def _attach(self, attached: Json) -> None:
        if isinstance(attached, dict):
            self.attachments.append(attached)
        else:
            self.take(attached)


def _call_in(part: Mapping[str, Json]) -> Mapping[str, Json] | None:
    """Some providers mark a call by the part's type, and others by the key that holds it."""
    held = (part[name] for name in _CALLS if isinstance(part.get(name), Mapping))
    if part.get("type") in _CALLS:
        return next(held, part)
    return next((call for call in held if "name" in call), None)


def turns_of(prompt: Json) -> list[Turn]:
    return [_turn(message) for message in (prompt if isinstance(prompt, list) else [prompt])]


def text_of(turns: Iterable[Turn]) -> str:
    return "\n".join(filter(None, (turn.text for turn in turns)))


def _turn(message: Json) -> Turn:
    turn = Turn()
    if not isinstance(message, Mapping) or message.keys().isdisjoint(("role", "content")):
        turn.take(message)
        turn.role = "assistant" if turn.calls else "user"
        return turn
    # OpenAI's older way to give examples is a system message named example_user.
    name = str(message.get("name"))
    role = name[8:] if name.startswith("example_") else message.get("role") or message.get("type")
    turn.role = _ROLES.get(str(role), str(role or "user"))
    turn.take([message.get(key) for key in ("content", "parts", "tool_calls")])
    turn.take({"function_call": message.get("function_call")})  # OpenAI's older form
    if isinstance(images := message.get("images"), list):  # Ollama
        turn.attachments += [from_base64(image) for image in images if isinstance(image, str)]
    return turn
