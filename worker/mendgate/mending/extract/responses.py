"""The answer inside a provider's whole response, a chat message or a list of content blocks."""

from dataclasses import dataclass, field
from typing import NamedTuple

from mendgate.mending.tree import NoAnswerError, Node
from mendgate.schema import Schema
from mendgate.values.exact import Json
from mendgate.values.faults import FaultKind
from mendgate.values.paths import ABSENT, Path, value_at


class _Shape(NamedTuple):
    sign: Path
    """Something stands here in every response of this shape."""
    message: Path
    ending: Path = ("stop_reason",)


_SHAPES = (
    _Shape(("choices", 0, "message"), ("choices", 0, "message"), ("choices", 0, "finish_reason")),
    _Shape(
        ("choices", 0, "finish_reason"), ("choices", 0, "text"), ("choices", 0, "finish_reason")
    ),
    _Shape(
        ("candidates", 0, "content", "parts"),
        ("candidates", 0, "content", "parts"),
        ("candidates", 0, "finishReason"),
    ),
    _Shape(("output", "message", "role"), ("output", "message"), ("stopReason",)),  # Bedrock
    _Shape(("output", 0, "type"), ("output",), ("status",)),  # OpenAI's Responses
    _Shape(("done",), ("response",), ("done_reason",)),  # Ollama's generate
    _Shape(("message", "role"), ("message",), ("done_reason",)),  # Ollama's chat, and Cohere
    _Shape(("parts", 0), ("parts",)),
    _Shape(("role",), ()),  # Anthropic, and any message alone
    _Shape(("content", 0, "type"), ("content",)),  # MCP
    _Shape(("text",), ()),  # One block alone
)
_KEYS = frozenset(shape.sign[0] for shape in _SHAPES)
_BLOCK_KEYS = frozenset({"text", "content", "thinking", "reasoningContent", "summary"})
_REASONING = ("thinking", "redacted_thinking", "reasoning")
_TEXTS = ("text", "output_text")
_BOOKKEEPING = frozenset({"id", "object", "type", "model", "created", "created_at", "status"})
_CALLS = ("function", "functionCall", "function_call", "toolUse")
_ARGUMENTS = ("arguments", "input", "args")
_ENDINGS = ("finish_reason", "finishReason", "stopReason", "stop_reason")


@dataclass(slots=True)
class Contents:
    ending: str | None
    texts: list[str] = field(default_factory=list)
    calls: list[tuple[str, Json]] = field(default_factory=list)
    """The name and the arguments of each."""


def contents_of(node: Node, schema: Schema) -> Contents | None:
    """None unless the value is a response that the schema did not ask for."""
    value, root = node.value, schema.root
    if type(value) is list:
        worded = any(isinstance(b, dict) and not _BLOCK_KEYS.isdisjoint(b) for b in value[:9])
        if not worded or root.admits("array") or not node.whole:
            return None
        own = any(isinstance(b, dict) and b.keys() <= root.declared for b in value)
        return None if own or not _is_message(value) else _gathered(value, Contents(None))
    if type(value) is not dict or _KEYS.isdisjoint(value) or not node.whole:
        return None
    own_keys = value.keys() & root.declared - _BOOKKEEPING
    if value.keys() <= root.declared or ((own_keys or not root.declared) and node.fits(root)):
        return None
    for sign, message, ending in _SHAPES:
        held = value_at(value, message)
        if value_at(value, sign) is not ABSENT and _is_message(held):
            if own_keys - set(message[:1] or _BLOCK_KEYS) or {"role", "content"} <= root.declared:
                return None
            _check_single(value)
            return _gathered(held, Contents(_ending(value, ending)))
    return None


def contents_in(response: dict[str, Json]) -> Contents | None:
    """Of what is known to be a response. None if it has no message. Raises NoAnswerError."""
    _check_single(response)
    for sign, message, ending in _SHAPES:
        held = value_at(response, message)
        if value_at(response, sign) is not ABSENT and _is_message(held):
            return _gathered(held, Contents(_ending(response, ending)))
    return None


def _is_message(held: Json) -> bool:
    if isinstance(held, list):
        return any(isinstance(block, dict) and _is_block(block) for block in held)
    if isinstance(held, dict) and "role" in held:
        has_content = not held.keys().isdisjoint(("content", "tool_calls", "function_call"))
        return has_content and held["role"] in ("assistant", "model")
    if isinstance(held, dict):
        return held.get("type") in _TEXTS or "content" in held or "tool_calls" in held
    return isinstance(held, str)


def _is_block(block: dict[str, Json]) -> bool:
    return (
        block.get("type") in (*_REASONING, *_TEXTS, "tool_use", "function_call", "message")
        or block.keys() - {"thought", "thoughtSignature"} in ({"text"}, {"reasoningContent"})
        or not block.keys().isdisjoint(_CALLS)
    )


def _check_single(response: dict[str, Json]) -> None:
    for key in ("choices", "candidates"):
        if isinstance(options := response.get(key), list) and len(options) > 1:
            raise NoAnswerError(FaultKind.AMBIGUOUS, f"found a response with {len(options)} {key}")
    if response.get("error") or response.get("isError"):
        raise NoAnswerError(FaultKind.UNREADABLE, "found a response that reports an error")


def _ending(response: dict[str, Json], path: Path) -> str | None:
    if response.get("done") is False or response.get("incomplete_details"):
        return "incomplete"
    holder = value_at(response, path[:-1])
    reasons = (holder.get(key) for key in (path[-1], *_ENDINGS))
    return next((str(getattr(r, "value", r)) for r in reasons if r is not None), None)


def _gathered(held: Json, contents: Contents) -> Contents:
    """Reasoning is left out. A block of any kind that is not known is refused."""
    if isinstance(held, str):
        contents.texts.append(held)
    elif isinstance(held, list):
        for block in held:
            _gathered(block, contents)
    elif isinstance(held, dict) and held.get("refusal"):
        raise NoAnswerError(FaultKind.UNREADABLE, "found a response that holds a refusal")
    elif isinstance(held, dict):
        _gather_block(held, contents)
    elif held is not None:
        raise NoAnswerError(FaultKind.UNREADABLE, "found a response with content that is not text")
    return contents


def _gather_block(block: dict[str, Json], contents: Contents) -> None:
    kind = block.get("type")
    if kind in _REASONING or block.get("thought") or "reasoningContent" in block:
        return
    if block.get("status") in ("incomplete", "in_progress"):
        contents.ending = "incomplete"
    if block.get("role") in ("assistant", "model") or (kind is None and "content" in block):
        legacy = block.get("function_call") and {"function": block["function_call"]}
        _gathered([block.get("content"), block.get("tool_calls"), legacy or None], contents)
    elif kind in (None, *_TEXTS) and isinstance(block.get("text"), str):
        contents.texts.append(block["text"])
    elif kind in (None, "function", "function_call", "tool_use"):
        call = next((block[key] for key in _CALLS if isinstance(block.get(key), dict)), block)
        if not isinstance(call.get("name"), str):
            raise NoAnswerError(FaultKind.UNREADABLE, "found a block that is not text or a call")
        contents.calls.append((call["name"], next((call[k] for k in _ARGUMENTS if k in call), {})))
    else:
        raise NoAnswerError(FaultKind.UNREADABLE, "found a block that is not text or a call")
