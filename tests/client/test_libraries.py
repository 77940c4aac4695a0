"""Records built from what the real libraries raise, and what the gate makes of them."""

import json
from decimal import Decimal

import instructor
import openai
import pytest
from langchain_core.exceptions import OutputParserException
from langchain_core.output_parsers import PydanticOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_openai import ChatOpenAI
from pydantic import ValidationError
from pydantic_ai import Agent, ModelRetry, PromptedOutput, capture_run_messages
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from mendgate import MendgateError
from tests.client.invoices import CUT, MESSAGES, Invoice, as_json, called, said
from tests.support.model import Http
from tests.support.records import BAD_ENUM, GOOD, MENDABLE, NO_TOTAL, PROMPT, VALUE, outcome

LOWER_CASE = GOOD.replace("EUR", "eur")
LONG = "418.650000000000000000001"
TRUNCATED = ("repair-retry", "TRUNCATED")
DOWN = as_json({"error": {"message": "overloaded"}}, 503)


def raised(function, *arguments, **options):
    with pytest.raises(Exception) as caught:
        function(*arguments, **options)
    return caught.value


@pytest.fixture
def sdk(model):
    with openai.OpenAI(base_url=model.url, max_retries=0) as sdk:
        yield sdk


class TestPydantic:
    def test_text_that_did_not_parse_is_in_the_error_whole(self, client):
        text = MENDABLE.replace("418.65", LONG) + " " * 500
        client.report_output(Invoice, raised(Invoice.model_validate_json, text))
        assert client.failure["output"] == text
        assert client.result["value"]["total"] == Decimal(LONG)

    @pytest.mark.parametrize("text", [NO_TOTAL, LOWER_CASE, "[]"])
    def test_any_other_error_holds_only_parts(self, client, text):
        with pytest.raises(MendgateError, match=r"only parts of the answer.*error="):
            client.report_output(Invoice, raised(Invoice.model_validate_json, text))
        assert client.record is None

    @pytest.mark.parametrize(
        ("text", "reason"),
        [
            (LOWER_CASE, "MENDED"),
            (GOOD.replace("A-7", "X-0"), "SCHEMA_VIOLATION"),
            (GOOD.replace("EUR", "USD"), "UNVERIFIABLE_ERROR"),
        ],
    )
    def test_beside_the_text_it_brings_the_validators_word(self, client, text, reason):
        error = raised(Invoice.model_validate_json, text)
        client.report_output(Invoice, f"```json\n{text}\n```", error=error)
        assert outcome(client.result)[1] == reason
        assert [set(each) for each in client.failure["errors"]] == [{"path", "message", "type"}]

    def test_the_json_module_keeps_the_text_too(self, client):
        client.report_output(Invoice, raised(json.loads, MENDABLE))
        assert client.result["value"] == VALUE


@pytest.mark.parametrize("mode", ["TOOLS", "JSON", "MD_JSON"])
class TestInstructor:
    @pytest.fixture
    def fails(self, model, sdk, mode):
        def fails(*replies, messages=MESSAGES, **options):
            answer = called if mode == "TOOLS" else said
            model.says(*(r if isinstance(r, Http) else answer(r) for r in replies))
            create = instructor.from_openai(sdk, mode=instructor.Mode[mode]).create
            options = {"model": "small", "max_retries": len(replies) - 1, **options}
            copies = [dict(message) for message in messages]
            return raised(create, messages=copies, response_model=Invoice, **options)

        return fails

    def test_its_attempts_are_kept_and_spend_nothing(self, client, fails):
        client.report_output(Invoice, fails(*[BAD_ENUM] * 5))
        failure, result = client.failure, client.result
        assert (failure["output"], failure["model"]) == (BAD_ENUM, "small")
        history = [(entry["library"], entry["model_response"]) for entry in failure["history"]]
        assert history == [("instructor", BAD_ENUM)] * 4
        assert (outcome(result), result["attempts"]) == (("repair-retry", "SCHEMA_VIOLATION"), 1)

    def test_its_last_answer_is_mended_with_every_digit(self, client, fails):
        client.report_output(Invoice, fails(LOWER_CASE.replace("418.65", LONG)))
        assert client.result["value"]["total"] == Decimal(LONG)

    def test_an_invented_number_does_not_vouch_for_itself(self, client, fails):
        invented = LOWER_CASE.replace("418.65", "999")
        client.report_output(Invoice, fails(NO_TOTAL, invented, invented))
        assert outcome(client.result)[1] == "EVIDENCE_NOT_GROUNDED"
        client.report_output(Invoice, fails(NO_TOTAL, LOWER_CASE))
        assert client.result["value"] == VALUE

    def test_the_prompt_keeps_its_examples_and_loses_the_reasks(self, client, fails):
        example = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": BAD_ENUM}]
        client.report_output(Invoice, fails(BAD_ENUM, NO_TOTAL, messages=example + MESSAGES))
        prompt = [message for message in client.failure["prompt"] if message["role"] != "system"]
        assert prompt[:2] == example
        assert prompt[2]["content"].startswith(PROMPT)
        assert "valid" not in str(prompt[2:]).replace("valid JSON", "")

    def test_no_other_request_argument_is_kept(self, client, fails):
        client.report_output(Invoice, fails(BAD_ENUM, extra_headers={"X-Key": "hunter2"}))
        assert b"hunter2" not in client.record.value
        assert b"sk-secret" not in client.record.value

    @pytest.mark.parametrize("text", [CUT, GOOD.replace("418.65", "41")], ids=["open", "closed"])
    def test_a_cut_off_is_marked(self, client, fails, mode, text):
        cut = called(text, finish_reason="length") if mode == "TOOLS" else said(text, "length")
        client.report_output(Invoice, fails(cut), prompt=MESSAGES, finish_reason="stop")
        assert (client.failure["output"], outcome(client.result)) == (text, TRUNCATED)

    def test_a_validators_refusal_outlasts_an_outage(self, client, fails):
        client.report_output(Invoice, fails(GOOD.replace("EUR", "USD"), DOWN))
        assert outcome(client.result)[1] == "UNVERIFIABLE_ERROR"

    def test_an_outage_alone_is_no_output(self, client, fails):
        error = fails(DOWN)
        with pytest.raises(MendgateError, match=r"holds no answer.*HTTP 503.*report_call"):
            client.report_output(Invoice, error)
        client.report_call("extract", error)
        assert client.failure["status"] == 503


@pytest.mark.parametrize(
    ("reply", "accepted"),
    [
        (said(f"Here it is:\n```json\n{LOWER_CASE}\n```"), True),
        (called(LOWER_CASE, name="CancelInvoice"), False),
        (called(LOWER_CASE, GOOD.replace("A-7", "A-8")), False),
    ],
    ids=["no call", "another tool", "two calls"],
)
def test_instructor_when_the_model_does_not_make_the_one_call(client, model, sdk, reply, accepted):
    model.says(reply)
    create = instructor.from_openai(sdk).create
    error = raised(create, model="small", messages=MESSAGES, response_model=Invoice, max_retries=0)
    client.report_output(Invoice, error)
    assert client.result.get("value") == (VALUE if accepted else None)


class TestOpenAI:
    def parse(self, sdk):
        return sdk.chat.completions.parse(model="small", messages=MESSAGES, response_format=Invoice)

    @pytest.mark.parametrize("reason", ["length", "content_filter"])
    def test_a_cut_off_is_marked(self, client, model, sdk, reason):
        model.says(said(GOOD, reason))
        client.report_output(Invoice, raised(self.parse, sdk), prompt=MESSAGES)
        assert (client.failure["finish_reason"], outcome(client.result)) == (reason, TRUNCATED)

    def test_a_refusal_raises_nothing_so_the_response_is_reported(self, client, model, sdk):
        model.says(said(None, refusal="I cannot help with that."))
        client.report_output(Invoice, self.parse(sdk))
        assert client.failure["output"] == "I cannot help with that."
        assert client.result["route"] != "repaired"

    def test_parse_drops_the_text_that_failed_validation(self, client, model, sdk):
        model.says(said(LOWER_CASE))
        with pytest.raises(MendgateError, match="only parts"):
            client.report_output(Invoice, raised(self.parse, sdk))
        raw = sdk.chat.completions.with_raw_response.parse(
            model="small", messages=MESSAGES, response_format=Invoice
        )
        client.report_output(Invoice, raw.http_response.json(), error=raised(raw.parse))
        assert client.result["value"] == VALUE

    @pytest.mark.parametrize(
        ("status", "details", "route"),
        [
            ("completed", None, "repaired"),
            ("incomplete", {"reason": "max_output_tokens"}, "repair-retry"),
            ("failed", None, "repair-retry"),
        ],
    )
    def test_the_responses_api(self, client, status, details, route):
        part = {"type": "output_text", "text": MENDABLE, "annotations": []}
        items = [{"type": "reasoning", "summary": []}, {"type": "message", "content": [part]}]
        response = openai.types.responses.Response.construct(
            object="response", output=items, status=status, incomplete_details=details
        )
        client.report_output(Invoice, response, prompt=PROMPT)
        assert (client.failure["output"], client.result["route"]) == (MENDABLE, route)

    def test_half_an_emoji_at_a_cut_is_kept(self, client, model, sdk):
        model.says(said('{"invoice_id": "A-7 \ud83d', "length"))
        client.report_output(Invoice, raised(self.parse, sdk), prompt=PROMPT)
        assert client.failure["output"].endswith("\\ud83d")
        assert outcome(client.result) == TRUNCATED


@pytest.mark.parametrize(
    ("total", "stop_reason", "route"),
    [(418.65, "tool_use", "repaired"), (41, "max_tokens", "repair-retry")],
)
def test_arguments_that_the_provider_sends_parsed(client, total, stop_reason, route):
    def message(total, stop_reason):
        block = {"type": "tool_use", "input": {**VALUE, "currency": "eur", "total": total}}
        return {"type": "message", "content": [block], "stop_reason": stop_reason}

    client.report_output(Invoice, message(total, stop_reason), prompt=PROMPT)
    assert client.result["route"] == route
    with pytest.raises(MendgateError, match="may have rounded"):
        client.report_output(Invoice, message(1234567890.123456789012, stop_reason))
    with pytest.raises(MendgateError, match="no finish reason"):
        client.report_output(Invoice, message(total, None))


class TestLangChain:
    parser = PydanticOutputParser(pydantic_object=Invoice)

    @pytest.fixture
    def llm(self, model):
        return ChatOpenAI(base_url=model.url, model="small", max_retries=0)

    def test_its_copy_of_a_cut_answer_is_refused(self, client, model, llm):
        model.says(said(CUT, "length"))
        error = raised((llm | self.parser).invoke, PROMPT)
        assert json.loads(error.llm_output)["total"] == 41  # Closed, and wrong.
        for output in (error, error.llm_output):
            with pytest.raises(MendgateError, match="hides a cut-off"):
                client.report_output(Invoice, output, error=error)
        assert client.record is None

    def test_the_message_shows_the_cut(self, client, model, llm):
        model.says(said(CUT, "length"))
        prompt = ChatPromptTemplate([("human", "{text}")]).invoke({"text": PROMPT})
        message = llm.invoke(prompt)
        error = raised(self.parser.invoke, message)
        client.report_output(Invoice, message, error=error, prompt=prompt)
        assert (client.failure["output"], outcome(client.result)) == (CUT, TRUNCATED)
        assert client.failure["prompt"] == MESSAGES

    def test_text_that_it_could_not_parse_is_the_models_own(self, client, model, llm):
        model.says(said(str(json.loads(GOOD))))
        error = raised((llm | self.parser).invoke, PROMPT)
        assert isinstance(error, OutputParserException)
        client.report_output(Invoice, error)
        assert client.result["value"] == VALUE

    def test_structured_output_by_schema(self, client, model, llm):
        chain = llm.with_structured_output(Invoice)
        model.says(said(LOWER_CASE.replace("418.65", LONG)))
        error = raised(chain.invoke, PROMPT)
        assert isinstance(error, ValidationError)
        client.report_output(Invoice, error)
        assert client.result["value"]["total"] == Decimal(LONG)
        model.says(said(CUT, "length"))
        client.report_output(Invoice, raised(chain.invoke, PROMPT), prompt=PROMPT)
        assert outcome(client.result) == TRUNCATED

    def test_include_raw(self, client, model, llm):
        model.says(said(GOOD.replace("A-7", "X-0")))
        chain = llm.with_structured_output(Invoice, method="json_mode", include_raw=True)
        client.report_output(Invoice, chain.invoke(PROMPT))
        assert "no such invoice" in client.result["errors"][0]["message"]

    def test_a_tool_call_counts_only_where_its_text_was_kept(self, client, model, llm):
        chain = llm.with_structured_output(Invoice, method="function_calling", include_raw=True)
        model.says(called(CUT, finish_reason="length"))
        client.report_output(Invoice, chain.invoke(PROMPT), prompt=PROMPT)
        assert (client.failure["output"], outcome(client.result)) == (CUT, TRUNCATED)
        model.says(called(LOWER_CASE))
        with pytest.raises(MendgateError, match="only as it parsed them"):
            client.report_output(Invoice, chain.invoke(PROMPT))

    def test_a_stream_that_broke_off(self, client, model, llm):
        delta = called(CUT).body["choices"][0]["message"]
        delta["tool_calls"][0]["index"] = 0
        chunk = json.dumps({"model": "small", "choices": [{"index": 0, "delta": delta}]})
        model.says(Http(200, f"data: {chunk}\n\ndata: [DONE]\n\n"))
        message = next(llm.stream(PROMPT))
        assert message.tool_calls[0]["args"]["total"] == 41
        client.report_output(Invoice, message, prompt=PROMPT)
        assert (client.failure["output"], outcome(client.result)) == (CUT, TRUNCATED)


class TestPydanticAI:
    @pytest.fixture
    def agent(self, model):
        def agent(*replies, output_type=Invoice, retries=1):
            model.says(*(r if isinstance(r, Http) else final(r) for r in replies))
            sdk = openai.AsyncOpenAI(base_url=model.url, max_retries=0)
            llm = OpenAIChatModel("small", provider=OpenAIProvider(openai_client=sdk))
            return Agent(llm, output_type=output_type, instructions="Be exact.", retries=retries)

        return agent

    def test_its_attempts_and_its_prompt_are_kept(self, client, agent):
        client.report_output(Invoice, raised(agent(NO_TOTAL, LOWER_CASE).run_sync, PROMPT))
        failure = client.failure
        assert (failure["output"], failure["history"][0]["library"]) == (NO_TOTAL, "pydantic-ai")
        assert failure["prompt"] == [{"role": "system", "content": "Be exact."}, *MESSAGES]
        assert (client.result["value"], client.result["attempts"]) == (VALUE, 0)

    def test_captured_messages_serve_as_well(self, client, agent):
        with capture_run_messages() as messages:
            error = raised(agent(NO_TOTAL, LOWER_CASE).run_sync, PROMPT)
        client.report_output(Invoice, messages, error=error)
        assert client.result["value"] == VALUE
        with pytest.raises(MendgateError, match="error="):
            client.report_output(Invoice, messages)

    def test_a_text_answer_does_not_vouch_for_itself(self, client, agent):
        invented = said(LOWER_CASE.replace("418.65", "999"))
        run = agent(said(NO_TOTAL), invented, output_type=PromptedOutput(Invoice), retries=2)
        client.report_output(Invoice, raised(run.run_sync, PROMPT))
        assert outcome(client.result)[1] == "EVIDENCE_NOT_GROUNDED"

    def test_what_a_tool_returned_does(self, client, agent):
        run = agent(called("{}", name="look_up"), NO_TOTAL, LOWER_CASE)
        run.tool_plain(name="look_up")(lambda: {"total": 418.65})
        client.report_output(Invoice, raised(run.run_sync, "Extract invoice A-7."))
        assert (client.result["value"], len(client.failure["history"])) == (VALUE, 1)

    def test_a_cut_off_is_marked(self, client, agent):
        run = agent(final(CUT, finish_reason="length"))
        client.report_output(Invoice, raised(run.run_sync, PROMPT))
        assert (client.failure["output"], outcome(client.result)) == (CUT, TRUNCATED)

    @pytest.mark.parametrize("then", [GOOD, DOWN], ids=["again", "outage"])
    def test_an_output_validators_refusal_stands(self, client, agent, then):
        def refuse(invoice):
            raise ModelRetry("already paid")

        run = agent(GOOD, then)
        run.output_validator(refuse)
        client.report_output(Invoice, raised(run.run_sync, PROMPT))
        assert outcome(client.result)[1] == "UNVERIFIABLE_ERROR"
        assert "already paid" in client.result["decision"]["rationale"]

    @pytest.mark.parametrize("reply", [DOWN, called(GOOD, name="cancel")], ids=["down", "tool"])
    def test_a_run_with_no_answer_is_refused(self, client, agent, reply):
        with pytest.raises(MendgateError, match="before the model gave its answer"):
            client.report_output(Invoice, raised(agent(reply).run_sync, PROMPT))


def final(text, **options):
    return called(text, name="final_result", **options)
