"""What is source and what is example, and when a missing field is worth asking for."""

import subprocess
import sys

import pytest

from mendgate.records.prompt import text_of, turns_of
from tests.support.evidence import ABSENT, DATE, NUMBER, SURE, TEXT, row, schema_of, spelt, weakest
from tests.support.records import MENDABLE, NO_TOTAL, PROMPT, encode, outcome, output, result_of

SHOT, ANSWER, REAL = "Foo Ltd\nSum 42.50", '{"z": 0, "total": 42.5}', "Bar Ltd\nSum 77.00"
CALL = {"type": "function", "function": {"name": "answer", "arguments": ANSWER}}
USE = {"type": "tool_use", "name": "answer", "input": {"z": 0, "total": 42.5}}


def chat(*turns):
    return [t if isinstance(t, dict) else {"role": t[0], "content": t[1]} for t in turns]


@pytest.mark.parametrize(
    "prompt",
    [
        chat(("user", SHOT), ("assistant", ANSWER), ("user", REAL)),
        chat(("human", SHOT), ("ai", f"```json\n{ANSWER}\n```"), ("human", REAL)),
        chat(("user", SHOT), {"role": "assistant", "tool_calls": [CALL]}, ("user", REAL)),
        chat(("user", SHOT), ("assistant", [USE]), ("user", REAL)),
        chat(("user", REAL), ("assistant", ANSWER)),
        chat(
            {"role": "system", "name": "example_user", "content": SHOT},
            {"role": "system", "name": "example_assistant", "content": ANSWER},
            ("user", REAL),
        ),
        f"<examples>\n<example>{SHOT}</example>\n{ANSWER}</examples>\n{REAL}",
        f"## Example 1\n{SHOT}\n\n```json\n{ANSWER}\n```\n\n## Your turn\n{REAL}",
        f"Example:\nInput: {SHOT}\nOutput: {ANSWER}\n\nInput: {REAL}\nOutput:",
        f"Text: {SHOT}\nJSON: {ANSWER}\nText: {SHOT}\nJSON: {ANSWER}\nText: {REAL}\nJSON:",
        f"Here are some examples.\n{SHOT} => {ANSWER}\n{SHOT} => {ANSWER}\n{REAL} =>",
        f"Beispiel:\n{SHOT}\nAntwort: {ANSWER}\n\n{REAL}",
        f"{REAL}\n\nExample output: {ANSWER}",
        f"Reply in this format:\n{ANSWER}\n\n{REAL}\nJSON:",
        f"Example Ltd\nwww.example.com\n{REAL}\n\nReturn JSON like {ANSWER}",
        f"Gib die Summe an, z. B. 42.50.\n{REAL}",
    ],
)
def test_examples_vouch_for_nothing_and_the_rest_still_does(prompt):
    assert spelt(prompt, NUMBER, 42.5, name="total") == ABSENT
    start, end = weakest(prompt, NUMBER, 77, name="total")["place"]
    assert text_of(turns_of(prompt))[start:end] == "77.00"


@pytest.mark.parametrize(
    ("prompt", "written"),
    [
        ("Oﬃce ™\r\nＳｕｍ ㈱ ７７．００ paid", "７７．００"),
        ("<table><tr><td>Sum</td>\n<td><b>77.00</b></td></tr></table>", "77.00"),
    ],
)
def test_a_place_is_one_in_the_prompt_as_it_was_written(prompt, written):
    assert prompt[slice(*weakest(prompt, NUMBER, 77)["place"])] == written


def test_a_record_that_is_to_be_read_is_source_though_it_has_the_schemas_keys():
    assert row(f"Tidy this record:\n{ANSWER}", NUMBER, 42.5, name="total") == "tied"


def test_a_conversation_and_its_tools_results_are_source():
    turns = [("user", SHOT), ("assistant", "Which one?"), ("tool", '{"total": 77}'), ("user", "Go")]
    assert spelt(chat(*turns), NUMBER, 42.5) == spelt(chat(*turns), NUMBER, 77) == SURE


@pytest.mark.parametrize(
    ("kind", "prompt", "asks"),
    [
        (NUMBER, "Amount payable 12.00", True),
        (NUMBER, "Thanks for shopping with us", False),
        (DATE, "Zahlbar bis 13.04.2027", True),
        (DATE, "Amount payable 12.00", False),
        (TEXT, "Extract this receipt.\nTHE CORNER STORE", True),
        (TEXT, "You are a careful clerk. Answer in JSON with z and field.", False),
        ({"enum": ["good", "bad"]}, "Classify this review: loved it", True),
        ({"enum": ["good", "bad"]}, "Classify it. field: good or bad", False),
    ],
)
def test_a_missing_field_is_asked_for_if_the_source_holds_anything_like_it(kind, prompt, asks):
    failure = output('{"z": 0}', schema=schema_of(z=NUMBER, field=kind), prompt=prompt)
    assert outcome(result_of(failure))[1] == (
        "SCHEMA_VIOLATION" if asks else "MISSING_REQUIRED_DATA"
    )


@pytest.mark.parametrize(
    ("policy", "if_labelled"),
    [
        ({"risk": "HIGH"}, "HIGH_RISK_LOW_CONFIDENCE"),
        ({"budget": 0}, "RETRY_BUDGET_EXHAUSTED"),
        ({"partial_allowed": True}, "PARTIAL_SALVAGE_POSSIBLE"),
    ],
)
def test_where_no_attempt_would_follow_only_a_label_makes_it_inferable(policy, if_labelled):
    prompts = (PROMPT, "Payable 418.65")
    reasons = [outcome(result_of(output(NO_TOTAL, prompt=p), **policy))[1] for p in prompts]
    assert reasons == [if_labelled, "MISSING_REQUIRED_DATA"]


def test_a_failure_that_mends_loads_no_evidence_and_no_locale_data():
    code = (
        "import sys; from tests.support.records import result_of\n"
        f"assert result_of({encode(output(MENDABLE, prompt=PROMPT))!r})['route'] == 'repaired'\n"
        "assert not [m for m in sys.modules if 'evidence.source' in m or m == 'babel']"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
