"""What a model said in one message: its words, its calls of tools, or its refusal."""

import math
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from decimal import Decimal

from mendgate.reading.finish_reasons import has_ended, is_cut_off
from mendgate.records.prompt import Call, call_in, is_reasoning
from mendgate.schema.scalars import unusable
from mendgate.values.exact import Json
from mendgate.values.paths import leaves

ROLES = ("assistant", "model")
_CONTENT = ("content", "tool_calls", "function_call", "citationsContent")
_TEXTS = ("text", "output_text")
# The provider ran these tools itself, on the way to its answer.
_PROVIDERS_WORK = re.compile(
    r"(?:server|mcp)_tool_use|\w+_tool_result|(?:\w+_search|code_interpreter|mcp)_call"
    r"|mcp_list_tools|tool_search_output|compaction|executable_?code|code_?execution_?result",
    re.IGNORECASE,
)
_MARKS = frozenset({"thought", "thoughtSignature", "thought_signature"})


class ResponseError(Exception):
    """It is a response, and holds no one answer. The message completes "a response that"."""


class NoSuchCallError(ResponseError):
    """The call that the caller picked is not among its calls."""


@dataclass(slots=True)
class Response:
    text: Json = ""
    calls: list[Call] = field(default_factory=list)
    finish_reason: str | None = None
    model: str | None = None
    refusal: str | None = None
    afterword: str = ""
    """What it says after its first call. That is no part of `text`."""

    def take(self, content: Json) -> None:
        """Reasoning is left out. Raises ResponseError for a block of a kind that is not known."""
        if isinstance(content, str) and self.calls:
            self.afterword += content
        elif isinstance(content, str):
            self.text += content
        elif isinstance(content, list | tuple):
            for block in content:
                self.take(block)
        elif isinstance(content, dict):
            self._take_block({key: held for key, held in content.items() if held is not None})
        elif content is not None:
            raise ResponseError("has content that is not text")

    def _take_block(self, block: dict[str, Json]) -> None:
        kind = block.get("type")
        if _is_no_answer(block):
            return
        if block.get("status") in ("incomplete", "in_progress"):
            self.finish_reason = "incomplete"
        if block.get("refusal"):
            self.refusal = str(block["refusal"])
        elif kind in (None, "message") and block.get("role", "model") in ROLES and _holds(block):
            older = block.get("function_call") and {"function": block["function_call"]}
            cited = block.get("citationsContent")
            self.take([block.get("content"), cited, block.get("tool_calls"), older or None])
        elif kind in (None, *_TEXTS) and isinstance(block.get("text"), str):
            self.take(block["text"])
        elif call := call_in(block):
            self.calls.append(call)
        else:
            raise ResponseError("has a block that is not text or a call")

    def picking(self, call: str | int) -> "Response":
        """With only the call that has this id, or this index. Raises ResponseError."""
        picked = [each for at, each in enumerate(self.calls) if call in (at, each.id)]
        if len(picked) != 1:
            ids = ", ".join(str(each.id or at) for at, each in enumerate(self.calls)) or "none"
            raise NoSuchCallError(f"has no one call {call!r} (its calls: {ids})")
        return replace(self, calls=picked)

    def end(self, reasons: Iterable[str | None], *, whole: bool = True) -> "Response":
        """A cut outweighs any other reason. Only a `whole` response is sure to give a reason.

        Parsed arguments cannot show for themselves where they were cut. Raises ResponseError.
        """
        given = [*filter(None, [self.refusal and "refusal", *reasons, self.finish_reason])]
        reason = self.finish_reason = next(filter(is_cut_off, given), next(iter(given), None))
        parsed = [call.arguments for call in self.calls if not isinstance(call.arguments, str)]
        if any(_may_be_rounded(value) for _, value in leaves(parsed)):
            raise ResponseError("was parsed with a number as a float, which may have rounded it")
        if next(unusable(parsed), None):
            raise ResponseError("has parsed arguments that are no JSON")
        if parsed and reason is None and (whole or not all(parsed)):
            raise ResponseError("has parsed arguments and no finish reason, which can hide a cut")
        if parsed and reason and not (has_ended(reason) or is_cut_off(reason)):
            self.finish_reason = f"incomplete ({reason})"
        return self


def is_message(held: Json) -> bool:
    """Whether it has the look of a model's message, or of its blocks."""
    if isinstance(held, list):
        return any(isinstance(block, dict) and _is_block(block) for block in held)
    if isinstance(held, dict) and "role" in held:
        return held["role"] in ROLES and not held.keys().isdisjoint(_CONTENT)
    if isinstance(held, dict):
        return held.get("type") in _TEXTS or "content" in held or "tool_calls" in held
    return isinstance(held, str)


def _holds(block: dict[str, Json]) -> bool:
    """Whether it is a message, which has other blocks inside. Gemini's call is not one."""
    keys = block.keys() - {"function_call"}
    return "role" in block or not keys.isdisjoint(_CONTENT)


def _is_block(block: dict[str, Json]) -> bool:
    return (
        block.get("type") in (*_TEXTS, "message")
        or block.keys() - _MARKS in ({"text"}, {"citationsContent"})
        or is_reasoning(block)
        or ((call := call_in(block)) is not None and bool(call.id or call.arguments))
    )


def _is_no_answer(block: dict[str, Json]) -> bool:
    kinds = [block["type"]] if "type" in block else block.keys() - _MARKS
    is_work = all(_PROVIDERS_WORK.fullmatch(str(kind)) for kind in kinds)
    return is_work or is_reasoning(block) or block.get("phase") == "commentary"


def _may_be_rounded(number: Json) -> bool:
    if not isinstance(number, float):
        return False
    digits = Decimal(repr(number)).normalize().as_tuple().digits
    return not math.isfinite(number) or len(digits) > sys.float_info.dig
