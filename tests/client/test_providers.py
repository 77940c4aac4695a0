"""Responses of Bedrock, Gemini and Ollama, as their libraries return them and as JSON."""

import json
from enum import Enum

import botocore.session
import ollama
import pytest
from anthropic.types import Message

import mendgate
from tests.client.invoices import MESSAGES, Invoice
from tests.support.loopback import serving
from tests.support.records import GOOD, NO_TOTAL

WANTED = Invoice.model_validate_json(GOOD)
PARSED = json.loads(GOOD)
# google-genai's own, whose str() is "FinishReason.STOP".
FinishReason = Enum("FinishReason", {name: name for name in ("STOP", "MAX_TOKENS")}, type=str)


def bedrock(block, reason):
    content = [{"reasoningContent": {"reasoningText": {"text": "Is it {4}?"}}}, block]
    usage = {"inputTokens": 9, "outputTokens": 4, "totalTokens": 13}
    message = {"role": "assistant", "content": content}
    return {"output": {"message": message}, "stopReason": reason, "usage": usage}


def gemini(part, reason, name="finishReason"):
    parts = [{"text": "Is it {4}?", "thought": True}, part]
    return {"candidates": [{"content": {"role": "model", "parts": parts}, name: reason}]}


def llama(reason, **message):
    said = {"role": "assistant", "content": "", "thinking": "Is it {4}?", **message}
    return {"model": "llama", "message": said, "done": True, "done_reason": reason}


def shapes(text, parsed, bedrocks, geminis, ollamas):
    call = {"name": "Invoice", "args": parsed}
    chats = [
        llama(ollamas, content=text),
        llama(ollamas, tool_calls=[{"function": {"name": "Invoice", "arguments": parsed}}]),
    ]
    return [
        bedrock({"text": text}, bedrocks),
        bedrock({"toolUse": {"toolUseId": "t", "name": "Invoice", "input": parsed}}, bedrocks),
        gemini({"text": text}, geminis),
        gemini({"functionCall": call}, geminis),
        gemini({"text": None, "function_call": call}, FinishReason(geminis), "finish_reason"),
        *chats,
        *map(ollama.ChatResponse.model_validate, chats),
        ollama.GenerateResponse(model="llama", response=text, done=True, done_reason=ollamas),
    ]


@pytest.mark.parametrize("response", shapes(GOOD, PARSED, "end_turn", "STOP", "stop"))
def test_the_answer_and_its_finish_reason_are_taken_out(client, response):
    client.report_output(Invoice, response)
    assert json.loads(client.failure["output"]) == PARSED
    assert client.failure["finish_reason"].lower() in ("stop", "end_turn")
    assert mendgate.repair(Invoice, response).value == WANTED
    asked = mendgate.repair(Invoice, NO_TOTAL, prompt=MESSAGES, ask=lambda *_: response)
    assert asked.value == WANTED


@pytest.mark.parametrize(
    "response",
    [
        *shapes(GOOD, PARSED, "max_tokens", "MAX_TOKENS", "length"),
        *(gemini({"text": GOOD}, r) for r in ("OTHER", "LANGUAGE", "MALFORMED_FUNCTION_CALL")),
        *(gemini({"text": GOOD}, r) for r in ("MODEL_ARMOR", "ESCALATION", "CONTINUATION")),
        *(bedrock({"text": GOOD}, r) for r in ("malformed_model_output", "malformed_tool_use")),
        gemini({"text": GOOD[:-1]}, "SOMETHING_NEW"),
        gemini({"functionCall": {"name": "Invoice", "args": PARSED}}, "SOMETHING_NEW"),
        {"candidates": [{"finishReason": "SAFETY"}]},
        {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}},
        {**llama(None, content=GOOD), "done": False},
    ],
)
def test_only_a_known_end_vouches_for_the_last_value(response):
    assert mendgate.repair(Invoice, response, prompt=MESSAGES).status == "needs-repair"


def test_botocores_own_response(monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    body = json.dumps(bedrock({"text": '{"total": 418.65}'}, "end_turn")).encode()
    with serving(lambda *_: (200, body)) as url:
        runtime = botocore.session.get_session().create_client(
            "bedrock-runtime",
            "eu-west-1",
            endpoint_url=url,
            aws_access_key_id="none",
            aws_secret_access_key="none",
        )

        def ask(messages, schema):
            system, user = ([{"text": message["content"]}] for message in messages)
            turns = [{"role": "user", "content": user}]
            return runtime.converse(modelId="small", system=system, messages=turns)

        outcome = mendgate.repair(Invoice, NO_TOTAL, prompt=MESSAGES, ask=ask)
    assert outcome.value == WANTED
    usage = outcome.result["failure"]["history"][0]["usage"]
    assert usage == {"prompt_tokens": 18, "completion_tokens": 8}


def test_an_answer_that_only_resembles_a_response_is_left_whole():
    answer = {"candidates": [{"name": "Ada"}], "done": True, "response": "yes"}
    assert mendgate.repair({"type": "object"}, answer).value == answer


EXAMPLE = {"invoice_id": "E-1", "currency": "EUR", "total": 55.5}


@pytest.mark.parametrize(
    "answer",
    [
        {"content": [{"toolUse": {"toolUseId": "t", "name": "Invoice", "input": EXAMPLE}}]},
        {"role": "model", "parts": [{"functionCall": {"name": "Invoice", "args": EXAMPLE}}]},
        {"parts": [{"text": None, "function_call": {"name": "Invoice", "args": EXAMPLE}}]},
        {"content": "", "tool_calls": [{"function": {"name": "Invoice", "arguments": EXAMPLE}}]},
        {"content": None, "function_call": {"name": "Invoice", "arguments": json.dumps(EXAMPLE)}},
    ],
    ids=["Bedrock", "Gemini", "Gemini's SDK", "Ollama", "OpenAI's older form"],
)
def test_an_example_that_is_answered_by_a_call_is_no_source(answer):
    prompt = [
        {"role": "user", "content": "Invoice E-1\nTotal: 55.5"},
        {"role": "assistant", **answer},
        {"role": "user", "content": "Invoice A-7\nPages: 2"},
    ]
    outcome = mendgate.repair(Invoice, NO_TOTAL, prompt=prompt, ask=lambda *_: '{"total": 55.5}')
    assert (outcome.status, outcome.reason) == ("held", "EVIDENCE_NOT_GROUNDED")


def test_an_image_is_found_among_the_empty_keys_of_a_gemini_part(client):
    part = {"file_data": None, "inline_data": {"data": b"image", "mime_type": "image/png"}}
    client.report_output(Invoice, NO_TOTAL, prompt=[{"role": "user", "parts": [part]}])
    assert client.failure["prompt"] == [{"role": "user", "content": ""}]
    assert client.failure["attachments_left_out"] == 1


def calls_to(tool):
    function = {"name": tool, "arguments": GOOD}
    choice = {"message": {"tool_calls": [{"function": function}]}, "finish_reason": "tool_calls"}
    use = {"type": "tool_use", "name": tool, "input": PARSED}
    return [
        {"choices": [choice]},
        {"type": "message", "stop_reason": "tool_use", "content": [use]},
        bedrock({"toolUse": {"toolUseId": "t", "name": tool, "input": PARSED}}, "tool_use"),
        gemini({"functionCall": {"name": tool, "args": PARSED}}, "STOP"),
    ]


@pytest.mark.parametrize(
    ("title", "tool", "is_the_answer"),
    [
        ("Invoice", "refund", False),
        ("Invoice", "submit_refund", False),
        ("Invoice", "getUserInfo", False),
        ("charge_card", "refund_card", False),
        ("charge_card", "chargeCard", True),
        ("Invoice", "record_invoices", True),
        ("Invoice", "extract_bill", False),
        ("Invoice", "delete_invoice", False),
        ("Invoice", "list_invoices", False),
        ("record_payment", "return_payment", False),
        ("Invoice", "extract", True),
        ("Invoice", "final_result", True),
        ("InvoiceQuery", "lookup_invoice", False),
    ],
)
def test_a_call_to_an_unrelated_tool_is_no_answer(title, tool, is_the_answer):
    schema = Invoice.model_json_schema() | {"title": title}
    for response in calls_to(tool):
        outcome = mendgate.repair(schema, response)
        assert (outcome.value is not None) is is_the_answer
        assert ("a call to another tool" in str(outcome.result["errors"])) is not is_the_answer
        assert mendgate.mend(response, schema).ok is is_the_answer
        asked = mendgate.repair(schema, NO_TOTAL, prompt=MESSAGES, ask=lambda *_, r=response: r)
        assert (asked.value is not None) is is_the_answer


@pytest.mark.parametrize(
    "output", [*calls_to("book_it"), f'<tool_call>{{"name": "book_it", "arguments": {GOOD}}}']
)
def test_a_tool_of_any_name_may_be_named(output):
    for tool, is_the_answer in (("book_it", True), ("file_it", False), (None, False)):
        assert mendgate.mend(output, Invoice, tool=tool).ok is is_the_answer
        assert (mendgate.repair(Invoice, output, tool=tool).value == WANTED) is is_the_answer
        asked = mendgate.repair(
            Invoice, NO_TOTAL, prompt=MESSAGES, ask=lambda *_: output, tool=tool
        )
        assert (asked.value == WANTED) is is_the_answer


def beside_a_call(words, reason="tool_use"):
    use = {"type": "tool_use", "id": "t", "name": "Invoice", "input": PARSED}
    about = {"id": "m", "type": "message", "role": "assistant", "model": "m", "stop_reason": reason}
    content, usage = [{"type": "text", "text": words}, use], {"input_tokens": 1, "output_tokens": 1}
    return Message.model_validate({**about, "content": content, "usage": usage})


@pytest.mark.parametrize(
    ("words", "is_the_answer"),
    [("This is only an example.", False), ("Here it is.", True), ("I checked page two.", True)],
)
def test_words_beside_a_call_count_in_whatever_form_the_response_comes(words, is_the_answer):
    message = beside_a_call(words)
    for form in (message, message.model_dump(), message.model_dump_json()):
        assert mendgate.mend(form, Invoice).ok is is_the_answer
        assert (mendgate.repair(Invoice, form).value == WANTED) is is_the_answer


def test_words_beside_a_call_hide_neither_a_cut_nor_the_producers_error():
    cut = mendgate.repair(Invoice, beside_a_call("I checked page two.", "max_tokens"))
    assert cut.result["salvage"] == {"invoice_id": "A-7", "currency": "EUR"}
    errors = [{"path": "/total", "message": "too high"}]
    refused = mendgate.repair(Invoice, beside_a_call("I checked page two."), errors=errors)
    assert [error["path"] for error in refused.result["errors"]] == ["/total"]
