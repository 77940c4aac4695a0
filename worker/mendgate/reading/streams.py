"""A stream's chunks or events, joined into the response that they spell."""

from mendgate.values.exact import Json

_GEMINIS = frozenset({"content", "finishReason", "finish_reason"})
UNENDED = "none given"
"""The finish reason of a stream that stops without one."""


def joined(events: list[Json]) -> dict[str, Json] | None:
    """In the shape of a chat completion. None unless the first is part of a known stream."""
    stream = _Stream()
    try:
        if not (events and stream.take(events[0])):
            return None
        for event in events[1:]:
            stream.take(event)  # Providers add kinds of events, which hold no part of an answer.
    except (LookupError, TypeError, AttributeError):
        return None
    message = {"content": [*stream.blocks.values()]}
    choice = {"message": message, "finish_reason": stream.reason or UNENDED}
    return stream.whole or {**stream.about, "choices": [choice] * (1 + stream.has_rivals)}


class _Stream:
    def __init__(self) -> None:
        self.blocks: dict[str, dict[str, Json]] = {}
        self.about: dict[str, Json] = {}
        self.whole: Json = None
        self.reason: Json = None
        self.has_rivals = False

    def take(self, event: Json) -> bool:
        match event:
            case {"choices": [{"delta": dict()}, *_]} | {"choices": [], "created": _}:
                for choice in event["choices"]:
                    self._take_choice(choice)
            case {"candidates": [dict(candidate), *others]} if not _GEMINIS.isdisjoint(candidate):
                self.has_rivals |= bool(others or candidate.get("index"))
                self._append((candidate.get("content") or {}).get("parts"))
                self._end(candidate.get("finishReason") or candidate.get("finish_reason"))
            case {"done": bool(), "model": _} if (
                "message" in event or "response" in event
            ):  # Ollama
                self._append([event.get("message"), event.get("response")])
                self._end(event.get("done_reason"))
            case {"type": "error"} if self.blocks or self.about or "sequence_number" in event:
                self.about["error"] = event.get("error") or event.get("message")
            case {"error": dict(error)} if self.blocks:
                self.about["error"] = error
            case {"type": str(kind)}:
                return self._take_response_event(kind, event) or self._take_anthropics(kind, event)
            case _:
                return self._take_bedrocks(event)
        self._note(event)
        return True

    def _take_choice(self, choice: dict[str, Json]) -> None:
        delta = choice.get("delta") or {}
        self.has_rivals |= bool(choice.get("index"))
        if delta.get("content") or delta.get("refusal"):  # Words keep their place among the calls.
            self._add("text", text=delta.get("content"), refusal=delta.get("refusal"))
        older = [{"function": delta["function_call"]}] if delta.get("function_call") else []
        for call in delta.get("tool_calls") or older:
            said = call.get("function") or {}
            block = self._add(call.get("index"), arguments=said.get("arguments") or "")
            named = {"name": said.get("name"), "id": call.get("id")}
            block |= {"type": "function", **{key: v for key, v in named.items() if v}}
        self._end(choice.get("finish_reason"))

    def _take_response_event(self, kind: str, event: dict[str, Json]) -> bool:
        """OpenAI's Responses API sends the whole response in its last event."""
        if kind in ("response.completed", "response.incomplete", "response.failed"):
            self.whole = event.get("response")
        elif kind == "response.output_item.added":
            self.blocks[str(event["output_index"])] = {**event["item"], "status": None}
        elif kind == "response.function_call_arguments.delta":
            self._add(event["output_index"], arguments=event["delta"])
        elif kind == "response.output_text.delta":
            self._add(event["output_index"], content=event["delta"])
        return kind.startswith("response.")

    def _take_anthropics(self, kind: str, event: dict[str, Json]) -> bool:
        delta = event.get("delta") or {}
        if kind == "message_start":
            self._note(event["message"])
        elif kind == "content_block_start":
            self.blocks[str(event["index"])] = {**event["content_block"], "input": ""}
        elif kind == "content_block_delta":
            self._add(event["index"], text=delta.get("text"), input=delta.get("partial_json"))
        elif kind == "message_delta":
            self._note(event)
            self._end(delta.get("stop_reason"))
        return kind.startswith(("message_start", "message_delta", "content_block_"))

    def _take_bedrocks(self, event: Json) -> bool:
        match event:
            case {"contentBlockStart": {"start": {"toolUse": call}, "contentBlockIndex": index}}:
                self.blocks[str(index)] = {**call, "type": "toolUse", "input": ""}
            case {"contentBlockDelta": {"delta": delta, "contentBlockIndex": index}}:
                self._add(
                    index, text=delta.get("text"), input=delta.get("toolUse", {}).get("input")
                )
            case {"messageStop": {"stopReason": reason}}:
                self._end(reason)
            case {"metadata": {"usage": _} as metadata} if self.blocks:
                self._note(metadata)
            case _:
                return isinstance(event, dict) and "messageStart" in event
        return True

    def _add(self, index: Json, **pieces: Json) -> dict[str, Json]:
        block = self.blocks.setdefault(str(index), {})
        for key, piece in pieces.items():
            if piece is not None:
                block[key] = (block.get(key) or "") + piece
        return block

    def _append(self, content: Json) -> None:
        self.blocks[f"#{len(self.blocks)}"] = {"content": content}

    def _end(self, reason: Json) -> None:
        self.reason = reason or self.reason

    def _note(self, holder: dict[str, Json]) -> None:
        """The model's name, and the counts of tokens, which may come in parts."""
        for key, said in holder.items():
            if key.startswith("usage") and isinstance(said, dict):
                counted = {name: count for name, count in said.items() if count}
                self.about[key] = self.about.get(key, {}) | counted
            elif said and (key.startswith("model") or key.endswith("eval_count")):
                self.about[key] = said
