"""Calls side by side, parts of responses, streams and batch results, in the SDKs' own types."""

import json

import pytest
from anthropic import types as anthropic
from anthropic.types.messages import MessageBatchIndividualResponse
from openai.types import chat, responses
from pydantic import BaseModel, TypeAdapter

import mendgate
from mendgate import MendgateError
from mendgate.reading.responses import tokens_in


class Receipt(BaseModel):
    total: int | None = None
    shop: str | None = None


ONE, TWO = Receipt(shop="Ada", total=12), Receipt(shop="Bo", total=30)
TEXT, DRAFT = ONE.model_dump_json(), '{"shop": "Ada", "total": 0}'
PROMPT = "Shop: Ada\nTotal: 12\n\nShop: Bo\nTotal: 30"
ABOUT = {"id": "c", "created": 1, "model": "m"}
MESSAGE = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": []}
USAGE = {"input_tokens": 100, "output_tokens": 20}


def tool_call(id, receipt):
    function = {"name": "record_receipt", "arguments": receipt.model_dump_json()}
    return {"id": id, "type": "function", "function": function}


def completion(reason="tool_calls", **message):
    choice = {"index": 0, "finish_reason": reason, "message": {"role": "assistant", **message}}
    return chat.ChatCompletion(**ABOUT, object="chat.completion", choices=[choice])


def tool_use(id, receipt):
    return anthropic.ToolUseBlock(id=id, type="tool_use", name="Receipt", input=dict(receipt))


def message(*blocks, reason="tool_use"):
    return anthropic.Message(**MESSAGE | {"content": blocks}, stop_reason=reason, usage=USAGE)


def said(text, phase=None):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return responses.ResponseOutputMessage(
        id="m", type="message", role="assistant", status="completed", content=content, phase=phase
    ).model_dump()


def response(*items):
    return {"id": "r", "object": "response", "status": "completed", "error": None, "output": items}


def forms(given):
    """As objects, as dicts and as text."""
    data = TypeAdapter(object).dump_python(given, mode="json")
    return given, data, json.dumps(data)


BOTH = completion(tool_calls=[tool_call("a", ONE), tool_call("b", TWO)])
BLOCKS = [tool_use("a", ONE), tool_use("b", TWO)]


@pytest.mark.parametrize("given", [BOTH, BOTH.choices[0].message, message(*BLOCKS), BLOCKS])
def test_parallel_calls_are_a_list_or_one_is_picked_and_none_is_lost(given):
    for form in forms(given):
        assert mendgate.repair(list[Receipt], form).value == [ONE, TWO]
        assert mendgate.repair(Receipt, form, call="b").value == TWO
        assert mendgate.repair(Receipt, form, call=0).value == ONE
        neither = mendgate.repair(Receipt, form, prompt=PROMPT, ask=lambda *_: TEXT)
        assert neither.value is None and "2 calls" in neither.detail and "call=" in neither.detail
    with pytest.raises(MendgateError, match="its calls: a, b"):
        mendgate.repair(Receipt, given, call="c")


@pytest.mark.parametrize(
    "form", ["<tool_call>%s</tool_call>\n<tool_call>%s</tool_call>", "[%s, %s]"]
)
def test_parallel_calls_in_a_text_are_not_asked_for_again_as_one(form):
    text = form % tuple(json.dumps({"name": "Receipt", "arguments": dict(r)}) for r in (ONE, TWO))
    outcome = mendgate.repair(Receipt, text, prompt=PROMPT, ask=lambda *_: TEXT)
    assert outcome.value is None and "2 calls" in outcome.detail


def test_one_call_is_a_list_of_one_and_a_cut_leaves_the_list_open():
    assert mendgate.repair(list[Receipt], message(BLOCKS[0])).value == [ONE]
    cut = mendgate.repair(list[Receipt], message(*BLOCKS, reason="max_tokens"), prompt=PROMPT)
    assert (cut.reason, cut.result["incomplete"]) == ("TRUNCATED", {"": [dict(ONE)]})


def chunks(text, reason, call=False):
    def delta(piece):
        function = {"name": "Receipt" if text.startswith(piece) else None, "arguments": piece}
        return {"tool_calls": [{"index": 0, "function": function}]} if call else {"content": piece}

    choices = [{"delta": delta(text[:9])}, {"delta": delta(text[9:])}]
    choices += [{"delta": {}, "finish_reason": reason}] if reason else []
    return [
        chat.ChatCompletionChunk(
            **ABOUT, object="chat.completion.chunk", choices=[{"index": 0, **c}]
        )
        for c in choices
    ]


def anthropics_events(text, reason):
    block = {"type": "tool_use", "id": "t", "name": "Receipt", "input": {}}
    deltas = ({"type": "input_json_delta", "partial_json": part} for part in (text[:9], text[9:]))
    end = {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": USAGE}
    events = [
        {"type": "message_start", "message": {**MESSAGE, "usage": USAGE}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        *([end, {"type": "message_stop"}] if reason else []),
    ]
    return TypeAdapter(list[anthropic.RawMessageStreamEvent]).validate_python(events)


def openais_events(text, reason):
    added = {"type": "response.output_item.added", "item": {**said(""), "content": []}}
    events = [added, {"type": "response.output_text.delta", "delta": text}]
    events += [{"type": "response.completed", "response": response(said(text))}] if reason else []
    return [{"sequence_number": n, "output_index": 0, **event} for n, event in enumerate(events)]


def bedrocks_events(text, reason):
    deltas = ({"delta": {"text": part}, "contentBlockIndex": 0} for part in (text[:9], text[9:]))
    end = [{"messageStop": {"stopReason": "end_turn"}}] if reason else []
    start = {"messageStart": {"role": "assistant"}}
    return [start, *({"contentBlockDelta": delta} for delta in deltas), *end]


def gemini(*parts, reason="STOP"):
    return {"candidates": [{"content": {"parts": parts}, "finishReason": reason}]}


STREAMS = [
    *(chunks, lambda *given: chunks(*given, call=True)),
    *(anthropics_events, openais_events, bedrocks_events),
    lambda text, end: [
        gemini({"text": text[:9]}, reason=None),
        gemini({"text": text[9:]}, reason=end),
    ],
    lambda text, end: [{"model": "m", "response": text, "done": bool(end), "done_reason": end}],
]


@pytest.mark.parametrize("stream", STREAMS)
def test_a_stream_is_joined_and_only_its_finish_reason_vouches_for_its_end(stream):
    for text, reason, value in (
        (TEXT[:-1], "stop", ONE),
        (TEXT, None, ONE),
        (TEXT[:-1], None, None),
    ):
        for form in forms(stream(text, reason)):
            assert mendgate.repair(Receipt, form).value == value
            assert mendgate.mend(form, Receipt).ok is bool(value)


def test_a_stream_that_stops_may_have_lost_calls():
    assert mendgate.repair(list[Receipt], chunks(TEXT, "tool_calls", call=True)).value == [ONE]
    assert mendgate.repair(list[Receipt], chunks(TEXT, None, call=True)).value is None


def batch_line(status, body):
    return {"id": "b", "custom_id": "r1", "response": {"status_code": status, "body": body}}


def anthropics_line(**result):
    return MessageBatchIndividualResponse(custom_id="r1", result=result)


@pytest.mark.parametrize(
    "given",
    [
        *(BLOCKS[0], BOTH.choices[0].message.tool_calls[0]),
        completion("stop", content=TEXT).choices[0].message,
        anthropic.TextBlock(type="text", text=TEXT),
        response(
            said(DRAFT, "commentary"), {"type": "web_search_call"}, said(TEXT, "final_answer")
        ),
        {"type": "response.completed", "sequence_number": 9, "response": response(said(TEXT))},
        batch_line(200, completion("stop", content=TEXT).model_dump()),
        anthropics_line(type="succeeded", message=message(BLOCKS[0])),
        gemini(
            {"executableCode": {"code": DRAFT}},
            {"code_execution_result": {"output": DRAFT}, "text": None},
            {"text": TEXT, "thought_signature": b"sign", "thought": None},
            {"thoughtSignature": "c2lnbg=="},
        ),
        {
            "output": {
                "message": {
                    "role": "assistant",
                    "content": [
                        {"text": TEXT[:9]},
                        {"citationsContent": {"content": [{"text": TEXT[9:]}], "citations": []}},
                    ],
                }
            },
            "stopReason": "end_turn",
        },
    ],
)
def test_the_answer_is_read(given):
    for form in forms(given):
        assert mendgate.repair(Receipt, form).value == ONE
        assert mendgate.mend(form, Receipt).value == dict(ONE)


OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}


@pytest.mark.parametrize(
    "given",
    [
        *(OVERLOADED, {"error": {"message": "Slow down", "code": "rate_limit_exceeded"}}),
        *({"error": "model not found"}, {"object": "error", "message": "No", "code": 400}),
        batch_line(400, {"error": {"message": "No"}}),
        {"id": "b", "custom_id": "r1", "response": None, "error": {"code": "batch_expired"}},
        *(anthropics_line(type="errored", error=OVERLOADED), anthropics_line(type="expired")),
        [*anthropics_events(TEXT, None), OVERLOADED],
    ],
)
def test_a_failed_request_is_no_answer(given):
    for form in forms(given):
        assert "the request failed" in mendgate.mend(form, Receipt).errors[0].message
        try:
            told = mendgate.repair(Receipt, form).detail
        except MendgateError as error:
            told = str(error)
        assert "the request failed" in told


def test_an_answer_may_have_an_error_of_its_own():
    value = {"error": {"message": "Disk full", "code": "E28"}}
    assert mendgate.repair({"properties": {"error": {"type": "object"}}}, value).value == value


@pytest.mark.parametrize(
    ("given", "value"),
    [
        (f"Here is my thought process:\n{DRAFT}\nHere is my response:\n{TEXT}", ONE),
        (f"Here's my thought process: {DRAFT} Here's my response: Which receipt?", None),
        (f"Here is my thought process: {DRAFT}", None),
        (response(said(DRAFT, "commentary")), None),
        (mendgate.Reply(TEXT, "repetition"), None),
    ],
)
def test_a_draft_is_no_answer(given, value):
    assert mendgate.repair(Receipt, given).value == value


@pytest.mark.parametrize(
    "body",
    [
        {"usage": anthropic.Usage(**USAGE, cache_read_input_tokens=8000).model_dump()},
        {"usage": {"inputTokens": 100, "outputTokens": 20, "cacheWriteInputTokens": 8000}},
        {"usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 8120}},
        {
            "usage": {
                "prompt_tokens": 8100,
                "completion_tokens": 20,
                "cache_read_input_tokens": 8000,
            }
        },
        {"usageMetadata": {"promptTokenCount": 120, "thoughtsTokenCount": 8000}},
    ],
)
def test_thinking_and_cached_tokens_count_once(body):
    assert sum(tokens_in(body).values()) == 8120


def test_half_a_character_in_a_response_is_no_exception():
    beside = completion(content="Half: \ud83d", tool_calls=[tool_call("a", ONE)] * 2).model_dump()
    assert mendgate.repair(Receipt, beside).value is None
    with pytest.raises(MendgateError, match="no JSON"):
        mendgate.repair(
            Receipt, message(BLOCKS[0].model_copy(update={"input": {"shop": "\ud83d"}}))
        )
