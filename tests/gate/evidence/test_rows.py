"""The table of evidence, row by row."""

import json
from decimal import Decimal

import pytest
from pydantic import BaseModel, model_validator

from mendgate.catalogue.folder import FolderCatalogue
from mendgate.gate.publication import outcome_record
from tests.support.evidence import CUT, DATE, NUMBER, TEXT, TRUTH, row, schema_of, supplied
from tests.support.records import audit_entry, exact, outcome, output, result_of, verdict_on

CHOICE = {"enum": ["EUR", "USD"]}
OPTIONAL_DATE = {"anyOf": [DATE, {"type": "null"}]}
RECEIPT = "Net 100.00\nTax 20.00\nPayable 120.00"
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo="}}


def test_readings_that_differ_are_both_shown_with_their_places():
    result = supplied(RECEIPT, NUMBER, 20, second=120)
    assert outcome(result) == ("human-review", "EVIDENCE_NOT_GROUNDED")
    assert result["supplied"][0]["evidence"] == {
        "row": "readings_differ",
        "score": 0,
        "quote": "Tax 20.00",
        "found_in": "prompt",
        "place": [15, 20],
        "first_reading": "20",
        "second_reading": "120",
        "second_quote": "Payable 120.00",
        "second_place": [29, 35],
    }
    assert result["salvage"] == {"z": 0}


@pytest.mark.parametrize(
    ("kind", "value", "second", "agrees"),
    [
        (NUMBER, 120, "120.0", True),
        (NUMBER, 120, "EUR 120.00", True),
        (NUMBER, 120, "100 or 120", False),
        (NUMBER, 120, "NOT_IN_SOURCE", False),
        (NUMBER, 120, [120], False),
        (TEXT, "Net", "NET.", True),
        (TEXT, "Net", "Net 100.00", False),
        (TEXT, "Tax 20.00", "Tax 2000", False),
        (TRUTH, True, 1, False),
        (OPTIONAL_DATE, None, "NOT_IN_SOURCE", True),
        (OPTIONAL_DATE, None, "2027-01-01", False),
    ],
)
def test_what_counts_as_agreement(kind, value, second, agrees):
    assert (row(RECEIPT, kind, value, second=second) != "readings_differ") == agrees


@pytest.mark.parametrize(
    "second",
    [
        {"second_response": ""},
        {"second_response": "I cannot say."},
        {"second_response": "{}"},
        {"second_response": '{"total": 120}', "second_finish_reason": "length"},
    ],
)
def test_a_second_reading_that_gives_nothing_holds_even_a_tied_value(second):
    attempt = {"model_response": '{"z": 0, "total": 120}', **second}
    schema = schema_of(z=NUMBER, total=NUMBER)
    result = result_of(output('{"z": 0}', attempt, schema=schema, prompt="Total: 120"))
    assert "and the second gives none" in result["decision"]["rationale"]


def test_a_list_that_the_second_reading_continues_is_held():
    numbers = {"type": "array", "items": NUMBER}
    assert row(RECEIPT, numbers, [100, 20], second=[100, 20, 120], was=CUT) == "readings_differ"
    assert row(RECEIPT, numbers, [100, 20], second=[100], was=CUT) == "readings_differ"
    assert row(RECEIPT, numbers, [100, 20], was=CUT) == "agreed"


@pytest.mark.parametrize(
    ("name", "kind", "was", "right", "wrong"),
    [
        ("n", NUMBER, "(250.00)", -250, 250),
        ("n", NUMBER, "2 400,00 €", 2400, 400),
        ("n", NUMBER, "about twelve", 12, 250),
        ("n", NUMBER, "<250", None, 250),
        ("n", NUMBER, "12-250", None, 250),
        ("n", {"type": ["number", "null"]}, "250 boxes", 250, None),
        ("dose_mg", NUMBER, "250 mg", 250, 400),
        ("dose_mg", NUMBER, "1 g", None, 1),
        ("weight_kg", NUMBER, "551 lb", 250, 400),
        ("tel", TEXT | {"pattern": "^[0-9]+$"}, "555-0132", "5550132", "5550199"),
        ("n", NUMBER | {"maximum": 12}, 250, None, 12),
        ("who", TEXT | {"maxLength": 6}, "Alder Print", None, "Alder"),
        ("d", DATE, "20 May", "2027-05-20", "2027-04-05"),
        ("d", DATE, "20270520", "2027-05-20", "2027-04-05"),
        ("d", DATE, "04/05/2027", "2027-04-05", "2027-05-20"),
        ("d", DATE, "2027-05-20T08:30:00Z", "2027-05-20", "2027-04-05"),
    ],
)
def test_a_value_must_mean_what_the_text_that_it_replaces_meant(name, kind, was, right, wrong):
    prompt = "Alder Print: 1, 12, -250, 2400, 250, 400, 555-0132, 555-0199"
    prompt += ", 04/05/2027 and 05/20/2027"
    options = {"was": was, "name": name, "by": "second"}
    assert row(prompt, kind, wrong, **options) == "misread"
    assert right is None or supplied(prompt, kind, right, **options)["route"] == "repaired"


@pytest.mark.parametrize(
    ("kind", "value"), [(NUMBER, 120), (CHOICE, "EUR"), (TRUTH, True), (OPTIONAL_DATE, None)]
)
def test_agreement_alone_stays_below_what_high_risk_needs(kind, value):
    def score(**options):
        return supplied(RECEIPT, kind, value, **options)["decision"]["confidence"]

    assert (score(), score(was=CUT), score(by="second")) == (0, 0.8, 0.85)
    high = supplied(RECEIPT, kind, value, by="second", risk="HIGH")
    assert outcome(high) == ("human-review", "HIGH_RISK_LOW_CONFIDENCE")


def test_a_value_that_the_source_labels_is_offered_beside_the_one_that_is_held():
    evidence = supplied(RECEIPT, NUMBER, 100, name="tax")["supplied"][0]["evidence"]
    assert (evidence["labelled_reading"], evidence["labelled_quote"]) == ("20.00", "Tax 20.00")
    assert RECEIPT[slice(*evidence["labelled_place"])] == "20.00"


@pytest.mark.parametrize("derived", ["dose_mg", "/dose_mg", "/*"])
def test_a_computed_value_is_held_until_the_policy_says_derived(derived):
    options = {"name": "dose_mg", "was": "1 g"}
    assert "`derived`" in supplied("1 g", NUMBER, 1000, **options)["decision"]["escalation_message"]
    assert row("1 g", NUMBER, 1000, derived=[derived], **options) == "tied"
    assert row("1 g", NUMBER, 100, derived=[derived], **options) == "misread"


def test_a_value_from_an_image_needs_two_readings_unless_the_text_is_the_document():
    def prompt(text):
        return [{"role": "user", "content": [{"type": "text", "text": text}, IMAGE]}]

    assert row(prompt("Read this."), NUMBER, 7, was=CUT) == "agreed"
    assert row(prompt("Read this."), NUMBER, 7) == "no_witness"
    assert row(prompt("Read this."), NUMBER, 7, was=CUT, second=None) == "no_witness"
    assert row(prompt("0, 1 and 2"), {"type": "array"}, [1, 2, 7], was=CUT) == "not_in_source"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The bill of 120 euros for KV-12 fell due on 3 May 2027.", "composed"),
        ("Die Rechnung über 120,00 € ist noch offen.", "composed"),
        ("請求書の支払いはまだ完了していません。", "composed"),
        ("Still unpaid.", "composed"),
        ("Customer disputes the bill", "composed"),
        ("The bill of 125 euros is still open.", "readings_differ"),
        ("The bill for KV-13 is still open.", "readings_differ"),
        ("The bill fell due on 3 June 2027.", "readings_differ"),
        ("The bill was sent to ann@example.com today.", "readings_differ"),
        ("The summary is not given in the text.", "readings_differ"),
        ("Unit 3, Harbour Trading Estate, Leeds, West Yorkshire.", "readings_differ"),
    ],
)
def test_composed_text_may_bring_no_fact_of_its_own(text, expected):
    prompt, other = "KV-12: 120.00, due 2027-05-03", "It is worded in some other way."
    assert row(prompt, TEXT, text, name="summary", was=CUT, second=other) == expected
    assert supplied(prompt, TEXT, text, name="summary")["route"] == "human-review", "left out"


@pytest.mark.parametrize(
    ("name", "kind", "was", "expected"),
    [
        ("diagnosis", TEXT, CUT, "not_in_source"),
        ("reason_for_visit", TEXT, CUT, "composed"),
        ("x", TEXT | {"description": "One sentence."}, CUT, "composed"),
        ("x", TEXT | {"maxLength": 30}, "She has had pain in her knee for a week.", "composed"),
    ],
)
def test_only_a_field_for_prose_takes_composed_text(name, kind, was, expected):
    prompt = "Seen for a sore knee."
    assert row(prompt, kind, "She has knee pain.", name=name, was=was, second=None) == expected


def test_a_quoted_sentence_must_be_whole():
    prompt, part = "Take two of these tablets with water only if it hurts.", slice(36)
    assert row(prompt, TEXT, prompt[part] + ".", was=CUT) == "stops_short"
    assert row(prompt, TEXT, prompt, was=CUT) == "agreed"


@pytest.mark.parametrize("first", ["I cannot help.", '{"z": 0, "tot', '{"z": 0, "total": 41'])
def test_nothing_is_exempt_after_a_refusal_or_a_cut(first):
    attempt = dict.fromkeys(("model_response", "second_response"), '{"z": 0, "total": 41}')
    schema = schema_of(z=NUMBER, total=NUMBER)
    failure = output(first, attempt, schema=schema, prompt="0, 418", partial_allowed=True)
    result = result_of(failure)
    assert outcome(result)[1] == "EVIDENCE_NOT_GROUNDED"
    assert "total" not in result.get("salvage", {})


def test_quotes_stay_out_of_the_records_that_the_policy_keeps_free_of_payloads():
    attempt = {"model_response": '{"total": 120}'}
    failure = output("{}", attempt, schema=schema_of(total=NUMBER), prompt="Ann Lee pays 120.")
    assert b"Ann Lee pays" in outcome_record(verdict_on(failure)).value
    verdict = verdict_on(failure, failure_in_repaired=False, payload_in_audit=False)
    published = outcome_record(verdict).value
    assert exact(published)["supplied"][0]["evidence"]["row"] == "witnessed"
    assert "Ann Lee" not in published.decode() + str(audit_entry(verdict))


class Line(BaseModel):
    item: str
    amount: Decimal


class Bill(BaseModel):
    lines: list[Line]
    total: Decimal

    @model_validator(mode="after")
    def adds_up(self):
        assert sum(line.amount for line in self.lines) == self.total, "the lines do not add up"
        return self


@pytest.mark.parametrize(
    ("amounts", "total", "expected"),
    [
        ({"Toner": 90, "Delivery": 15, "Paper": 45}, 150, "VALID"),
        ({"Toner": 90, "Paper": 45, "Sundries": 15}, 150, "EVIDENCE_NOT_GROUNDED"),
        ({"Toner": 105, "Paper": 45}, 150, "EVIDENCE_NOT_GROUNDED"),
        ({"Toner": 90, "Paper": 45}, 135, "EVIDENCE_NOT_GROUNDED"),
        ({"Toner": 90}, 90, "SEMANTIC_DRIFT"),
        ({"Toner": 90, "Delivery": 15, "Sundries": 45}, 150, "EVIDENCE_NOT_GROUNDED"),
    ],
)
def test_under_an_object_that_a_validator_refused_values_may_change(amounts, total, expected):
    def bill(amounts, total):
        lines = [{"item": item, "amount": amount} for item, amount in amounts.items()]
        return json.dumps({"lines": lines, "total": total})

    prompt = "| Item | Amount |\n| Toner | 90 |\n| Delivery | 15 |\n| Paper | 45 |\nTotal 150"
    attempt = dict.fromkeys(("model_response", "second_response"), bill(amounts, total))
    failure = output(bill({"Toner": 90, "Paper": 45}, 150), attempt, schema_ref="b", prompt=prompt)
    catalogue = FolderCatalogue(None, {"b": f"{__name__}:Bill"})
    assert outcome(result_of(failure, catalogue=catalogue))[1] == expected


@pytest.mark.parametrize(("kept", "expected"), [((0, 1, 3), "VALID"), ((0, 3), "SEMANTIC_DRIFT")])
def test_a_row_that_a_page_break_repeated_may_go(kept, expected):
    amounts = [("Toner", 90), ("Paper", 45), ("Paper", 45), ("Ink", 15)]
    lines = [{"item": item, "amount": amount} for item, amount in amounts]
    total = sum(amounts[n][1] for n in kept)
    fewer = [lines[n] for n in kept]
    first, then = (json.dumps({"lines": some, "total": total}) for some in (lines, fewer))
    catalogue = FolderCatalogue(None, {"b": f"{__name__}:Bill"})
    result = result_of(output(first, then, schema_ref="b", prompt="A bill"), catalogue=catalogue)
    assert (outcome(result)[1], result["supplied"] == []) == (expected, True)
