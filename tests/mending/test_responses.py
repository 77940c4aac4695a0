"""Providers' whole responses, messages and content blocks, and their finish reasons."""

import json

import pytest

from mendgate.reading.finish_reasons import is_cut_off
from tests.mending.schemas import ALL_OPTIONAL, ORDER, TEXT, list_of, record
from tools.fuzz.promises import checked

VALUE = {"id": "A", "qty": 2}
A = json.dumps(VALUE)
CALL = {"id": "c1", "type": "function", "function": {"name": "order", "arguments": A}}


def chat(reason="stop", **message):
    return {
        "id": "c",
        "choices": [{"message": {"role": "assistant", **message}, "finish_reason": reason}],
    }


def gemini(*parts, reason="STOP"):
    return {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": reason}]}


def bedrock(*blocks, reason="end_turn"):
    return {"output": {"message": {"role": "assistant", "content": blocks}}, "stopReason": reason}


def anthropic(*blocks, reason="end_turn"):
    return {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "content": blocks,
        "stop_reason": reason,
    }


def responses(*items, status="completed"):
    return {"id": "r", "object": "response", "status": status, "output": items}


def text(words):
    return {"type": "text", "text": words}


def use(name):
    return {"type": "tool_use", "id": "t", "name": name, "input": VALUE}


MESSAGE = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": A}]}


@pytest.mark.parametrize(
    "response",
    [
        chat(content=f"```json\n{A}\n```", reasoning_content='{"id": "B"}', refusal=None),
        chat("tool_calls", content=None, tool_calls=[CALL]),
        chat("function_call", content=None, function_call=CALL["function"]),
        {"choices": [{"text": A, "finish_reason": "stop"}]},
        responses({"type": "reasoning", "summary": []}, MESSAGE),
        responses({"type": "function_call", "call_id": "c", "name": "order", "arguments": A}),
        anthropic({"type": "redacted_thinking", "data": "x"}, text(A)),
        anthropic(text("Here is the order."), use("order"), reason="tool_use"),
        gemini({"text": '{"id": "B"}', "thought": True}, {"text": A[:9]}, {"text": A[9:]}),
        gemini({"functionCall": {"name": "order", "args": VALUE}}),
        bedrock({"reasoningContent": {}}, {"toolUse": {"name": "order", "input": VALUE}}),
        {"model": "m", "response": A, "done": True, "done_reason": "stop"},
        {"message": {"role": "assistant", "content": [text(A)]}, "finish_reason": "COMPLETE"},
        {"role": "assistant", "content": A},
        {"role": "assistant", "tool_calls": [CALL]},
        {"content": [text(A)], "isError": False},
        [text(A)],
        text(A),
    ],
)
@pytest.mark.parametrize("schema", [ORDER, ALL_OPTIONAL])
def test_the_one_answer_in_a_response_is_taken(response, schema):
    result = checked(json.dumps(response), schema, name="order")
    assert (result.value, result.confidence >= 0.9) == (VALUE, True)
    assert checked(response, schema, name="order").value == VALUE


@pytest.mark.parametrize(
    "response",
    [
        *(chat("content_filter", content=A), chat(content=A, refusal="No."), chat(content=None)),
        chat("tool_calls", content=None, tool_calls=[CALL, CALL]),
        {"choices": chat(content=A)["choices"] + chat(content="{}")["choices"]},
        {"choices": [{"delta": {"content": A}, "finish_reason": None}]},
        *(gemini({"text": A}, reason=reason) for reason in ("OTHER", "MAX_TOKENS", "LANGUAGE")),
        *(gemini({"text": A, "thought": True}), gemini({"text": A}, {"inlineData": {}})),
        *(bedrock({"text": A}, reason=r) for r in ("malformed_tool_use", "guardrail_intervened")),
        *(anthropic(use("cancel")), anthropic(use("order"), reason="max_tokens")),
        anthropic({"type": "thinking", "thinking": A}, text("Which order?")),
        anthropic(text(A), text(" Make it 3.")),
        responses(MESSAGE, status="incomplete"),
        {"model": "m", "message": {"role": "assistant", "content": A}, "done": False},
        *({"role": "user", "content": A}, {"content": [text(A)], "isError": True}),
        [{"type": "tool_result", "content": A}],
    ],
)
def test_a_response_without_one_finished_answer_is_refused(response):
    assert not checked(json.dumps(response), ORDER, name="order").ok


def test_a_schema_that_asks_for_a_message_gets_the_message():
    message = {"role": "assistant", "content": A}
    for schema in (True, record(role=TEXT, content=TEXT), {"properties": {"content": TEXT}}):
        assert checked(json.dumps(message), schema).value == message


@pytest.mark.parametrize(
    "reason",
    [
        *("OTHER", "FinishReason.OTHER", "LANGUAGE", "MALFORMED_FUNCTION_CALL", "SAFETY", "SPII"),
        *("UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS", "IMAGE_OTHER", "malformed_model_output"),
        *("guardrail_intervened", "content_filtered", "model_context_window_exceeded"),
    ],
)
def test_an_abnormal_end_is_a_cut(reason):
    assert is_cut_off(reason) and not checked(A, ORDER, finish_reason=reason).ok


@pytest.mark.parametrize("reason", ["FINISH_REASON_UNSPECIFIED", "stopped_by_gateway", "unknown"])
def test_an_unknown_finish_reason_vouches_for_no_end(reason):
    assert not checked('{"qty": 2, "id": "A"', ORDER, finish_reason=reason).ok
    assert checked(A, ORDER, finish_reason=reason).ok


def test_an_answer_with_keys_like_a_responses_is_left_alone():
    value = {"id": "A", "qty": 2, "role": "assistant", "content": "{}"}
    assert checked(json.dumps(value | {"qty": "2"}), ALL_OPTIONAL).value == value
    bugs = [{"type": "bug"}]
    assert checked({"output": bugs}, list_of(record(type=TEXT))).value == bugs


def test_a_float_in_a_parsed_response_is_not_made_a_string():
    response = anthropic(use("order") | {"input": {"id": 3.10, "qty": 2}})
    assert checked(response, ORDER).salvage == {"qty": 2}
    assert checked(json.dumps(response).replace("3.1", "3.10"), ORDER).value["id"] == "3.10"


def test_a_declared_action_is_not_a_tools_name():
    value = {"action": "stop", "args": {"now": True}}
    assert checked(value, {"title": "command", "properties": {"action": TEXT}}).value == value


@pytest.mark.parametrize(
    "body",
    [
        {"message": "Too many requests", "__type": "ThrottlingException"},
        {"statusCode": 429, "message": "Rate limit"},
        {"detail": "Not Found"},
        {"object": "chat.completion", "created": 1, "choices": []},
        {"candidates": [], "usageMetadata": {}},
    ],
)
def test_a_body_with_no_answer_does_not_pass_for_an_object_of_optional_fields(body):
    for given in (body, json.dumps(body)):
        assert "found a response that" in checked(given, ALL_OPTIONAL).errors[0].message


@pytest.mark.parametrize("fields", [{"message": {}}, {"status": {}}, {}])
def test_an_answer_may_look_like_the_body_of_an_error(fields):
    value = {"status": "sent", "message": "Hello"}
    assert checked(value, {"type": "object", "properties": fields}).value == value


def test_a_line_of_bedrocks_batch_results_is_read():
    content = [{"type": "text", "text": '{"qty": 2}'}]
    answer = {"type": "message", "role": "assistant", "content": content, "stop_reason": "end_turn"}
    line = {"recordId": "1", "modelInput": {}, "modelOutput": answer}
    assert checked(line, ALL_OPTIONAL).value == {"qty": 2}


def test_the_answer_in_a_response_is_mended_too():
    text = json.dumps({"role": "assistant", "content": '{"id": "A", "qty": "2"}'})
    assert [edit.kind for edit in checked(text, ORDER).edits] == ["response", "string_to_number"]
