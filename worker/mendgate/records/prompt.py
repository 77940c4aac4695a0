"""A failure's prompt, whether text or chat messages, as turns of words and attachments."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from mendgate.records.attachments import DATA_URL, UNSENDABLE, attachment, from_base64
from mendgate.values.exact import Json
from mendgate.values.paths import leaves

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "developer": "system"}
_CALLS = ("tool_use", "toolUse", "tool_call", "function_call", "functionCall", "function")
_ARGUMENTS = ("arguments", "input", "args", "parameters")
_SCALAR = str | int | float | Decimal | date
_NO_WORDS = frozenset(
    {"role", "type", "id", "tool_use_id", "tool_call_id", "call_id", "cache_control", "signature"}
)


class Call(NamedTuple):
    name: str | None
    arguments: Json
    """As the model wrote them, or as the provider parsed them."""
    id: str | None = None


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
            for media_type, data in DATA_URL.findall(content):
                self._attach(from_base64(data, media_type))
            self.texts.append(DATA_URL.sub("", content))
        elif isinstance(content, list | tuple):
            for part in content:
                self.take(part)
        elif isinstance(content, Mapping):
            self._take_part(content)
        elif isinstance(content, _SCALAR):
            self.texts.append(str(content))
        elif content is not None:  # Such as an image library's object.
            self.attachments.append(UNSENDABLE)

    def _take_part(self, part: Mapping[str, Json]) -> None:
        if is_reasoning(part):
            return
        if (attached := attachment(part)) is not None:
            self._attach(attached)
        elif call := call_in(part):
            self.calls.append(call.arguments)
        elif isinstance(part.get("text"), str):
            self.take(part["text"])
        else:
            is_data = part.get("type") is None  # Its values say little without their names.
            self.take(
                [
                    f"{name}: {item}" if is_data and isinstance(item, _SCALAR) else item
                    for name, item in part.items()
                    if name not in _NO_WORDS
                ]
            )

    def _attach(self, attached: Json) -> None:
        if isinstance(attached, dict):
            self.attachments.append(attached)
        else:
            self.take(attached)


def call_in(part: Mapping[str, Json]) -> Call | None:
    """Some providers mark a call by the part's type, and others by the key that holds it."""
    held = (part[name] for name in _CALLS if isinstance(part.get(name), Mapping))
    is_typed = part.get("type") in _CALLS
    call = next(held, part) if is_typed else next((c for c in held if "name" in c), None)
    if call is None:
        return None
    name, arguments = call.get("name"), (call.get(key) for key in _ARGUMENTS)
    ids = (part.get("call_id"), part.get("id"), call.get("toolUseId"), call.get("id"))
    given: Json = next((each for each in arguments if each is not None), {})
    return Call(None if name is None else str(name), given, next(filter(None, ids), None))


def is_reasoning(part: Mapping[str, Json]) -> bool:
    is_thought = part.get("thought") is True or "reasoningContent" in part
    return is_thought or part.get("type") in ("thinking", "redacted_thinking", "reasoning")


def turns_of(prompt: Json) -> list[Turn]:
    return [_turn(message) for message in (prompt if isinstance(prompt, list) else [prompt])]


def links_in(prompt: Json) -> list[str]:
    """Its parts that are a web address, also of files that no model can be sent."""
    texts = (leaf for _, leaf in leaves(prompt) if isinstance(leaf, str))
    return [text for text in texts if re.fullmatch(r"https?://\S+", text)]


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
    if (call := message.get("function_call")) is not None:  # OpenAI's older form
        turn.take({"function_call": call})
    if isinstance(images := message.get("images"), list):  # Ollama
        turn.take([{"type": "image", "data": image} for image in images if isinstance(image, str)])
    return turn
