"""A producer's prompt, in any library's shape, as text or as plain chat messages."""

import base64
from collections.abc import Mapping
from typing import Any

from mendgate.adapters.foreign import is_a
from mendgate.reading.responses import as_data
from mendgate.records.attachments import UNSENDABLE
from mendgate.records.prompt import Turn, turns_of
from mendgate.values.exact import Json


def read_prompt(prompt: Any) -> Json:
    """Messages keep their roles, words, calls and attachments, the last as OpenAI's parts."""
    if is_a(prompt, "langchain_core.PromptValue"):
        prompt = prompt.to_messages()
    if not isinstance(prompt, list | tuple):
        has_attachments = isinstance(prompt, str) and turns_of(prompt)[0].attachments
        return read_prompt([prompt]) if has_attachments else prompt
    pairs = ({"role": m[0], "content": m[1]} if _is_pair(m) else m for m in prompt)
    return [*map(_message, turns_of([*map(_with_base64, pairs)]))]


def without_attachments(prompt: Json, *, keep_sendable: bool = False) -> tuple[Json, int]:
    """A prompt that `read_prompt` gave, and how many attachments it has lost."""
    if not isinstance(prompt, list):
        return prompt, 0
    turns, lost = turns_of(prompt), 0
    for turn in turns:
        kept = [part for part in turn.attachments if keep_sendable and part != UNSENDABLE]
        lost, turn.attachments = lost + len(turn.attachments) - len(kept), kept
    return [*map(_message, turns)], lost


def _is_pair(message: Any) -> bool:
    return isinstance(message, tuple) and len(message) == 2


def _message(turn: Turn) -> Json:
    parts = [{"type": "text", "text": turn.text}, *turn.attachments]
    calls = [{"type": "function", "function": {"arguments": given}} for given in turn.calls]
    message = {"role": turn.role, "content": parts if turn.attachments else turn.text}
    return message | ({"tool_calls": calls} if calls else {})


def _with_base64(part: Any) -> Json:
    """A file or a path, which some SDKs read for themselves, is not opened here."""
    part = as_data(part)
    if isinstance(part, Mapping):
        return {name: _with_base64(item) for name, item in part.items()}
    if isinstance(part, list | tuple):
        return [*map(_with_base64, part)]
    return base64.b64encode(part).decode() if isinstance(part, bytes) else part
