"""The table of evidence, row by row."""

import json
from decimal import Decimal

import pytest
from pydantic import BaseModel, model_validator

from mendgate.catalogue.folder import FolderCatalogue
from mendgate.gate.publication import outcome_record
from tests.support.evidence import DATE, NUMBER, TEXT, TRUTH, row, schema_of, supplied
from tests.support.records import audit_entry, exact, outcome, output, result_of, verdict_on

CHOICE = {"enum": ["EUR", "USD"]}
OPTIONAL_DATE = {"anyOf": [DATE, {"type": "null"}]}
RECEIPT = "Net 100.00\nTax 20.00\nPayable 120.00"
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo="}}
TIED, AGREED, OTHERWISE = "tied", "found_and_agreed", "labelled_otherwise"


def test_readings_that_differ_are_both_shown_with_their_places():
    result = supplied(RECEIPT, NUMBER, 20, second=120)
    assert outcome(result) == ("human-review", "EVIDENCE_NOT_GROUNDED")
    assert result["supplied"][0]["evidence"] == {
        "row": "readings_differ",
        "score": 0,
        "quote": "Tax 20.00",
        "found_in": "prompt",
        "first_reading": "20",
        "second_reading": "120",
        "second_quote": "Payable 120.00",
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
    assert row(RECEIPT, numbers, [100, 20], second=[100, 20, 120]) == "readings_differ"
    assert row(RECEIPT, numbers, [100, 20], second=[100]) == "readings_differ"
    assert row(RECEIPT, numbers, [100, 20]) == AGREED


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
        ("d", DATE, "20 May", "2027-05-20", "2027-04-05"),
        ("d", DATE, "20270520", "2027-05-20", "2027-04-05"),
        ("d", DATE, "04/05/2027", "2027-04-05", "2027-05-20"),
        ("d", DATE, "2027-05-20T08:30:00Z", "2027-05-20", "2027-04-05"),
    ],
)
def test_a_value_must_mean_what_the_text_that_it_replaces_meant(name, kind, was, right, wrong):
    prompt = "1, 12, 250, 400, 555-0132, 555-0199, 04/05/2027 and 05/20/2027"
    assert row(prompt, kind, wrong, was=was, name=name) == "misread"
    assert right is None or row(prompt, kind, right, was=was, name=name) == AGREED


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("Total: 120.00, of which tax 20.00", 120, TIED),
        ("Total: 120.00, of which tax 20.00", 20, OTHERWISE),
        ("Subtotal: 700.00 Total: 731.25", 700, OTHERWISE),
        ("Tax: $20, Total: $120", 20, OTHERWISE),
        ("Tax: 20,00 € Total: 120,00 €", 20, OTHERWISE),
        ("Subtotal: 700 Total: 731", 731, AGREED),
        ("Net 700 Total 731.25", 700, OTHERWISE),
        ("Net 700 Total 731.25", Decimal("731.25"), AGREED),
        ("Net 700 Tax 31.25 Total 731.25\nCash 800", 800, OTHERWISE),
        ("tax 20 total 120", 20, OTHERWISE),
        ("Net €70 · Total €73", 70, OTHERWISE),
        ("net=700;total=731", 700, OTHERWISE),
        ('{"net": 700, "total": 731}', 700, OTHERWISE),
        ("<net>700</net><total>731</total>", 700, OTHERWISE),
        ("<net>700</net><total>731</total>", 731, TIED),
        ("700.00 Net 731.00 Total 31.00 Tax", 731, AGREED),
        ("Year 2026 total 50\nPayable 120", 120, AGREED),
        ("Line 3 total: 50\nPayable 120", 120, AGREED),
        ("Total: 5 to 10", 5, AGREED),
        ("Total: 5 mg oder 10 mg", 5, AGREED),
        ("Total: 2 × 60", 2, AGREED),
        ("Sub-total 100\n**TOTAL (EUR)** .... 120\nCash 150", 120, TIED),
        ("Sub total 100\nTotal 120", 100, OTHERWISE),
        ("Tax 20\nTotal:\n120", 120, TIED),
        ("| Tax | 20 |\n| Total | $120 |", 120, TIED),
        ("<tr><td>Tax</td><td>20</td></tr><tr><td>Total</td><td>120</td></tr>", 120, TIED),
        ("Give the total. 20 is the tax.", 20, AGREED),
        ("The total came to 120. Tax was 20.", 120, TIED),
        ("The total came to 120. Tax was 20.", 20, AGREED),
        ("Total 100\nGrand total 120", 100, AGREED),
        ("Total HT 100\nTotal TTC 120", 100, AGREED),
        ("Total tax 20\nPayable 120", 20, AGREED),
        ("Tax total: 20\nPayable 120", 120, AGREED),
        ("Total 20% off\nPayable 120", 20, AGREED),
        ("Total 2 120.00", 2, AGREED),
        ("| Total | 2 | 120 |", 2, AGREED),
        ("Item Qty Total\n2 Bolts 120", 2, AGREED),
        ("Net\nTax\nTotal\n100\n20\n120", 100, AGREED),
        ("Total: 1.250", 1250, AGREED),
    ],
)
def test_a_number_is_tied_only_by_a_plain_label_without_a_rival(text, value, expected):
    assert row(text, NUMBER, value, name="total") == expected


@pytest.mark.parametrize(
    ("name", "kind", "text", "value", "expected"),
    [
        ("due_date", DATE, "Date: 3 May 2027\nDue date: 2 June 2027", "2027-06-02", TIED),
        ("due_date", DATE, "Date: 3 May 2027\nDue date: 2 June 2027", "2027-05-03", OTHERWISE),
        ("due_date", OPTIONAL_DATE, "Due date: 2 June 2027", None, OTHERWISE),
        ("date", DATE, "Date: 3 May 2027\nDue date: 2 June 2027", "2027-06-02", AGREED),
        ("due_date", DATE, "Nothing due\nDate: 3 May 2027", "2027-05-03", AGREED),
        ("invoice_no", TEXT, "Invoice No. 1042\nOrder 7", "1042", TIED),
        ("invoice_no", TEXT, "Invoice number: KV-12\nOrder 7", "KV-12", TIED),
        ("invoiceId", TEXT, "Extract this invoice.\nInvoice KV-12 from Leeds", "KV-12", TIED),
        ("vendor", TEXT, "Vendor: ACME Supply Inc.", "ACME Supply Inc", TIED),
        ("vendor", TEXT, "Vendor: ACME Supply Inc.", "ACME", AGREED),
        ("vendor", TEXT, "Vendor: Alba Ltd\nCustomer: Brio Inc", "Brio Inc", OTHERWISE),
        ("vendor", TEXT, "Vendor: see above\nAlba Ltd, Leeds", "Alba Ltd", AGREED),
        ("vendor", TEXT, "Vendor: Alba\nLegal name: Alba Ltd", "Alba Ltd", AGREED),
        ("vendor", TEXT, "| Day | Buyer | Vendor |\n| Mon | Brio | Alba |", "Alba", TIED),
        ("vendor", TEXT, "| Day | Buyer | Vendor |\n| Mon | Brio | Alba |", "Brio", OTHERWISE),
        ("name", TEXT, "| Name | Value |\n| Customer | Ann |", "Ann", AGREED),
        ("due", DATE, "Issued 2027-03-01 Due 2027-03-31", "2027-03-01", OTHERWISE),
        ("due", DATE, "Issued,Due\n2027-03-01,2027-03-31", "2027-03-01", OTHERWISE),
        ("currency", CHOICE, "Currency: USD (not EUR)", "EUR", OTHERWISE),
        ("currency", CHOICE, "Currency: USD (not EUR)", "USD", AGREED),
        ("address", TEXT, "Address: 1 High St\nLeeds\nTel 5", "1 High St, Leeds", TIED),
        ("x", NUMBER | {"title": "Amount due"}, "Amount due 5\nTax 1", 5, TIED),
        ("dose_mg", NUMBER, "Dose: 500 mg", 500, TIED),
        ("合計", NUMBER, "小計 120円\n合計：132円", 132, TIED),
        ("currency", CHOICE, "Currency: EUR", "EUR", TIED),
        ("currency", CHOICE, "Currency: EUR", "USD", OTHERWISE),
        ("currency", CHOICE, "currency: EUR or USD", "EUR", AGREED),
        ("injured", TRUTH, "Injured: no", False, TIED),
        ("injured", TRUTH, "Injured: no", True, OTHERWISE),
    ],
)
def test_labels_of_other_kinds(name, kind, text, value, expected):
    assert row(text, kind, value, name=name) == expected


@pytest.mark.parametrize(
    "text",
    [
        "| Net | Total | VAT |\n|---|--:|---|\n| 700.00 | 731.25 | 31.25 |",
        "Invoice\nNet | **Total (EUR)**\n700.00 | 731.25\nThank you",
        "Net\tNote\tTotal\n700.00\t\t$731.25",
        'Vendor,Net,Total\n"Alba, Ltd",700.00,731.25',
        "Subtotal;Total\n700,00;731,25",
        "Net amount    Total\n    700.00   731.25",
        "Net Tax Total\n700.00 31.25 731.25",
        "<table><thead><tr><th>Net</th><th>Total</th></tr></thead>\n<tbody>\n"
        '<tr>\n <td>700.00</td>\n <td class="n">731.25</td>\n</tr></tbody></table>',
    ],
)
def test_a_heading_labels_the_cell_below_it(text):
    assert row(text, NUMBER, Decimal("731.25"), name="total") == TIED
    assert row(text, NUMBER, 700, name="total") == OTHERWISE


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("| Item | Total |\n| Bolts | 100 |\nPayable 120", 100, AGREED),
        ("| Item | Total |\n| Bolts | 100 |\nPayable 120", 120, AGREED),
        ("| Item | Total |\n| Bolts | 100 |\nTotal 120", 120, TIED),
        ("| Item | Total |\n| Bolts | 100 |\n| Nuts | 20 |", 100, AGREED),
        ("| Qty | Total |\n| 120 | 100 |\nPayable 120", 120, AGREED),
        ("| Total | Total with tax |\n| 100 | 120 |", 100, AGREED),
        ("| Total | Total with tax |\n| 100 | 120 |", 120, AGREED),
        ("| Item | Price | Total |\n| Bolts | 5 | 100 |\n| Payable | 120 | |", 120, AGREED),
        ("| Net | VAT 4% | Total |\n| 100 | 4 | 104 |", 100, OTHERWISE),
        ("Give the name, total, date\nPayable 120, tax 20, today", 120, AGREED),
        ("| Net | Total |\n| 100 | 110 or 120 |", 120, AGREED),
    ],
)
def test_a_heading_says_nothing_of_values_beyond_its_table(text, value, expected):
    assert row(text, NUMBER, value, name="total") == expected


def test_the_items_of_a_list_must_come_from_their_own_column():
    text = "| Item | Unit | Amount |\n| Toner | 45 | 90 |\n| Paper | 7 | 7 |"
    lines = {"type": "array", "items": schema_of(amount=NUMBER)}
    assert row(text, lines, [{"amount": 90}, {"amount": 7}]) == AGREED
    assert row(text, lines, [{"amount": 45}, {"amount": 7}]) == OTHERWISE


def test_a_dose_per_kilogram_is_no_dose():
    assert row("Dose: 5 mg/kg", NUMBER, 5, name="dose_mg") == OTHERWISE
    assert row("Give 5 mg per kg.", NUMBER, 5, name="dose_mg") == "not_in_source"
    assert row("Give 5 mg/kg.", NUMBER, 5, name="dose_mg_per_kg") == AGREED
    assert row("Fasting, 90 mg/dL.", NUMBER, 90, name="glucose_mg_dl") == AGREED


def test_an_alias_is_a_label():
    text, aliases = "Netto 1.037,39 €\nGesamtbetrag 1.234,50 €", {"total": ["Gesamtbetrag"]}
    assert row(text, NUMBER, Decimal("1234.5"), name="total", aliases=aliases) == TIED
    assert row(text, NUMBER, Decimal("1037.39"), name="total", aliases=aliases) == OTHERWISE


def test_a_label_ties_nothing_to_one_of_several_fields_of_its_name():
    party = schema_of(name=TEXT)
    value = {"buyer": {"name": "Ann"}, "seller": {"name": "Ann"}}
    assert row("Name: Ann", schema_of(buyer=party, seller=party), value) == AGREED


@pytest.mark.parametrize(
    ("kind", "value", "twice", "once"),
    [
        (NUMBER, 120, 0.85, 0.7),
        (NUMBER, 121, 0, 0),
        (CHOICE, "EUR", 0.8, 0.7),
        (TRUTH, True, 0.8, 0.7),
        (OPTIONAL_DATE, None, 0.8, 0),
    ],
)
def test_agreement_alone_stays_below_what_high_risk_needs(kind, value, twice, once):
    results = [supplied(RECEIPT, kind, value), supplied(RECEIPT, kind, value, second=None)]
    assert [result["decision"]["confidence"] for result in results] == [twice, once]
    assert supplied(RECEIPT, kind, value, risk="HIGH")["route"] == "human-review"


@pytest.mark.parametrize("derived", ["dose_mg", "/dose_mg", "/*"])
def test_a_computed_value_is_held_until_the_policy_says_derived(derived):
    options = {"name": "dose_mg", "was": "1 g"}
    assert "`derived`" in supplied("1 g", NUMBER, 1000, **options)["decision"]["escalation_message"]
    assert row("1 g", NUMBER, 1000, derived=[derived], **options) == "agreed"
    assert row("1 g", NUMBER, 100, derived=[derived], **options) == "misread"


def test_a_value_from_an_image_needs_two_readings_unless_the_text_is_the_document():
    def prompt(text):
        return [{"role": "user", "content": [{"type": "text", "text": text}, IMAGE]}]

    assert row(prompt("Read this."), NUMBER, 7) == "agreed"
    assert row(prompt("Read this."), NUMBER, 7, second=None) == "not_in_source"
    assert row(prompt("0, 1 and 2"), {"type": "array"}, [1, 2, 7]) == "not_in_source"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The bill of 120 euros for KV-12 fell due on 3 May 2027.", "composed"),
        ("Die Rechnung über 120,00 € ist noch offen.", "composed"),
        ("請求書の支払いはまだ完了していません。", "composed"),
        ("The bill of 125 euros is still open.", "not_in_source"),
        ("The bill for KV-13 is still open.", "not_in_source"),
        ("The bill fell due on 3 June 2027.", "not_in_source"),
        ("The bill was sent to ann@example.com today.", "not_in_source"),
        ("Unit 3, Harbour Trading Estate, Leeds, West Yorkshire.", "readings_differ"),
    ],
)
def test_composed_text_may_bring_no_fact_of_its_own(text, expected):
    prompt, other = "KV-12: 120.00, due 2027-05-03", "It is worded in some other way."
    assert row(prompt, TEXT, text, was=None, second=other) == expected
    assert row(prompt, TEXT, text) == "not_in_source", "the model had left the field out"


@pytest.mark.parametrize("first", ["I cannot help.", '{"z": 0, "tot', '{"z": 0, "total": 41'])
def test_nothing_is_exempt_after_a_refusal_or_a_cut(first):
    attempt = dict.fromkeys(("model_response", "second_response"), '{"z": 0, "total": 41}')
    schema = schema_of(z=NUMBER, total=NUMBER)
    failure = output(first, attempt, schema=schema, prompt="0, 418", partial_allowed=True)
    result = result_of(failure)
    assert outcome(result)[1] == "EVIDENCE_NOT_GROUNDED"
    assert result["salvage"] == {"z": 0}


def test_quotes_stay_out_of_the_records_that_the_policy_keeps_free_of_payloads():
    attempt = {"model_response": '{"total": 120}'}
    failure = output("{}", attempt, schema=schema_of(total=NUMBER), prompt="Ann Lee pays 120")
    assert b"Ann Lee pays" in outcome_record(verdict_on(failure)).value
    verdict = verdict_on(failure, failure_in_repaired=False, payload_in_audit=False)
    published = outcome_record(verdict).value
    assert exact(published)["supplied"][0]["evidence"]["row"] == "one_reading"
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

    prompt = "| Toner | 90.00 |\n| Delivery | 15.00 |\n| Paper | 45.00 |\nTotal 150.00"
    attempt = dict.fromkeys(("model_response", "second_response"), bill(amounts, total))
    failure = output(bill({"Toner": 90, "Paper": 45}, 150), attempt, schema_ref="b", prompt=prompt)
    catalogue = FolderCatalogue(None, {"b": f"{__name__}:Bill"})
    assert outcome(result_of(failure, catalogue=catalogue))[1] == expected
