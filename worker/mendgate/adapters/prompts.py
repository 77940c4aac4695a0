"""A producer's prompt, in any library's shape, as text or as plain chat messages."""

import base64
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from mendgate.adapters.foreign import is_a
from mendgate.records.attachments import UNSENDABLE
from mendgate.records.prompt import Turn, turns_of
from mendgate.values.exact import Json


def read_prompt(prompt: Any) -> Json:
    """Messages keep their roles, words, calls and attachments, the last as OpenAI's parts."""
    if is_a(prompt, "langchain_core", "PromptValue"):
        prompt = prompt.to_messages()
    if not isinstance(prompt, list | tuple):
        has_attachments = isinstance(prompt, str) and turns_of(prompt)[0].attachments
        return read_prompt([prompt]) if has_attachments else prompt
    pairs = ({"role": m[0], "content": m[1]} if _is_pair(m) else m for m in prompt)
    messages = [*map(_as_json, pairs)]
    return [*map(_kept, messages, turns_of(messages))]


def without_attachments(prompt: Json, *, keep_sendable: bool = False) -> tuple[Json, int]:
    """A prompt that `read_prompt` gave, and how many attachments it has lost."""
    if not isinstance(prompt, list):
        return prompt, 0
    turns, lost = turns_of(prompt), 0
    for turn in turns:
        kept = [part for part in turn.attachments if keep_sendable and part != UNSENDABLE]
        lost, turn.attachments = lost + len(turn.attachments) - len(kept), kept
    return [*map(_kept, prompt, turns)], lost


def _is_pair(message: Any) -> bool:
    return isinstance(message, tuple) and len(message) == 2


def _kept(message: Json, turn: Turn) -> Json:
    """Text and data stay as they are, since a turn has the values without their names."""
    if isinstance(message, dict):
        is_chat = not message.keys().isdisjoint(("role", "content", "parts"))
        stays = isinstance(message.get("content"), dict) or not is_chat
    else:
        stays = isinstance(message, str)
    plain = stays and not turn.calls and not turns_of([message])[0].attachments
    return message if plain else _message(turn)


def _message(turn: Turn) -> Json:
    parts = [{"type": "text", "text": turn.text}, *turn.attachments]
    calls = [{"type": "function", "function": {"arguments": given}} for given in turn.calls]
    message = {"role": turn.role, "content": parts if turn.attachments else turn.text}
    return message | ({"tool_calls": calls} if calls else {})


def _as_json(part: Any) -> Json:
    """A file or a path, which some SDKs read for themselves, is not opened here."""
    if isinstance(part, BaseModel):
        part = part.model_dump(warnings=False)
    if isinstance(part, Mapping):
        return {name: _as_json(item) for name, item in part.items()}
    if isinstance(part, list | tuple):
        return [*map(_as_json, part)]
    return base64.b64encode(part).decode() if isinstance(part, bytes) else part
