"""What vouches for a value that a model was pressed for, and what never does."""

from decimal import Decimal

import pytest

from tests.support.evidence import (
    CUT,
    DATE,
    NUMBER,
    TEXT,
    TRUTH,
    attempted,
    row,
    schema_of,
    supplied,
    weakest,
    witness,
)
from tests.support.records import outcome, output, result_of

RECEIPT = "Net 100.00\nTax 20.00\nPayable 120.00"
COUNT = {"type": "integer"}


def choice(*members):
    return {"enum": [*members]}


@pytest.mark.parametrize(
    ("was", "pressed"), [(None, True), ("soon", True), ("...", True), (CUT, False)]
)
def test_a_model_that_agrees_with_itself_is_no_witness_once_pressed(was, pressed):
    assert row(RECEIPT, NUMBER, 120, was=was) == ("no_witness" if pressed else "agreed")


@pytest.mark.parametrize(
    ("first", "pressed"),
    [("I cannot help with that.", True), ("It came to 120.00, I think.", False), ("", False)],
)
def test_a_refusal_presses_and_an_answer_in_prose_does_not(first, pressed):
    attempt = dict.fromkeys(("model_response", "second_response"), '{"sum": 120}')
    result = result_of(output(first, attempt, schema=schema_of(sum=NUMBER), prompt=RECEIPT))
    assert result["route"] == ("human-review" if pressed else "repaired")


@pytest.mark.parametrize("first", ["", "I cannot help with that."])
@pytest.mark.parametrize("ending", ["refusal", "content_filter"])
def test_a_providers_refusal_presses_too_and_is_not_called_a_cut(first, ending):
    options = {"schema": schema_of(sum=NUMBER), "prompt": RECEIPT, "finish_reason": ending}
    decision = result_of(output(first, **options))["decision"]
    assert decision["reason_code"] == "UNREADABLE_OUTPUT"
    assert "refused" in decision["rationale"]
    attempt = dict.fromkeys(("model_response", "second_response"), '{"sum": 120}')
    assert result_of(output(first, attempt, **options))["route"] == "human-review"


@pytest.mark.parametrize(
    ("kind", "was", "value", "reads"),
    [
        (NUMBER, "RM 24.40", Decimal("24.40"), True),
        (NUMBER, "24 kg", 24, True),
        (COUNT, "24 pcs", 24, True),
        (NUMBER, "24 dozen", 24, False),
        (NUMBER, "24th century", 24, False),
        (NUMBER, "about 24", 24, False),
        (NUMBER, "24 per month", 24, False),
        (NUMBER, "24.00 DR", 24, False),
        (DATE, "May 4, 2027", "2027-05-04", True),
        (DATE, "before May 4, 2027", "2027-05-04", False),
        (DATE, "04/05/2027", "2027-05-04", False),
        (TEXT | {"pattern": "^\\w+$"}, "DE89 3704 0044", "DE8937040044", True),
        ({"type": "array"}, "latex, penicillin", ["latex", "penicillin"], True),
        ({"type": "array"}, "latex, penicillin", ["latex"], False),
        ({"type": "array"}, "unknown", [], False),
        ({"type": ["number", "null"]}, "N/A", None, True),
        (TRUTH, "yes", True, True),
        (TRUTH, "unknown", False, False),
        (choice("EUR", "USD"), "euros", "EUR", True),
        (choice("EUR", "USD"), "CHF", "EUR", False),
        (choice("high", "low"), "H", "high", True),
        (choice("medium", "major"), "M", "major", False),
        (choice("paid", "open"), "paid in part", "paid", False),
        (choice("Pro", "Basic"), "Pro Max", "Pro", False),
        (choice("high", "low") | {"description": "The priority"}, "high priority", "high", True),
        (choice("high", "low"), "high or low", "high", False),
        (choice("yes", "no"), "normal", "no", False),
        (choice("yes", "no"), "no data", "no", False),
        (choice("positive", "negative"), "positive: no", "positive", False),
        (choice("mg", "kg"), "m", "mg", False),
        (choice("mg", "kg"), "mg/kg", "mg", False),
        (choice("type 1", "type 2"), "type 10", "type 1", False),
    ],
)
def test_the_text_that_a_value_replaces(kind, was, value, reads):
    found = witness(None, kind, value, was=was, second=None)
    assert found == ("replaced_text" if reads else None)


@pytest.mark.parametrize(
    ("name", "kind", "text", "value", "alone"),
    [
        ("total", NUMBER, "That comes to 418.65. Thanks!", Decimal("418.65"), True),
        ("total", NUMBER, "That comes to 418.65, or 400 in cash.", Decimal("418.65"), False),
        ("total", NUMBER, "Corner Stores\nCheese 4.60", Decimal("4.60"), False),
        ("total", NUMBER, "The deposit is 40.", 40, False),
        ("fee", NUMBER, "Fee: see clause 4", 4, False),
        ("fee", NUMBER, "The fee for it is 4.", 4, True),
        ("revenue", NUMBER, "Revenue (m): 120", 120, False),
        ("revenue", NUMBER, "| Firm | Revenue (bn) |\n|---|---|\n| Alba | 120 |", 120, False),
        ("montant", NUMBER, "Cela nous fait 1 275,50 €.", Decimal("1275.5"), True),
        ("amount_usd", NUMBER, "Amount: $75 CAD", 75, False),
        ("seller_vat", TEXT, "Buyer\nVAT: DE123456789", "DE123456789", False),
        ("rent", NUMBER, "A flat with 3 bedrooms.", 3, False),
        ("rent", NUMBER, "It lets for 900 per week.", 900, False),
        ("quantity", COUNT, "Send 12 chairs on 3 May 2027.", 12, True),
        ("quantity", COUNT, "Send some chairs on 3 May 2027.", 3, False),
        ("dose_mg", NUMBER, "She is 54, so give 500 mg.", 500, True),
        ("dose_mg", NUMBER, "Give 500 mg, then 250 mg.", 500, False),
        ("day", DATE, "Corner Stores\n14 March 2027 16:02", "2027-03-14", True),
        ("day", DATE, "Corner Stores\nPrinted 14 March 2027", "2027-03-14", False),
        ("day", DATE, "We met on 14 March 2027.", "2027-03-14", True),
        ("day", DATE, "It is valid until 14 March 2027.", "2027-03-14", False),
        ("contact", TEXT, "Call 555 0132, or write to ann@example.com", "ann@example.com", True),
        ("ref", TEXT, "Q-7\nGoods 200.00", "Q-7", True),
        ("ref", TEXT, "Q-7\nQ-8", "Q-7", False),
        ("ref", TEXT, "GB00 1234 5678", "GB00", False),
    ],
)
def test_the_only_figure_of_its_kind(name, kind, text, value, alone):
    assert witness(text, kind, value, name=name) == ("only_figure" if alone else None)
    assert witness(text, kind, value, name=name, was=None) is None


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("Moss Cafe\nInvoice 7", True),
        ("Read this document:\nMoss Cafe\nInvoice 7", True),
        ("The beans were roasted by Moss Cafe in May.", True),
        ("Customer: Moss Cafe", False),
        ("Bill to:\nAnn Lee\nMoss Cafe", False),
        ("Alba\n\nCustomer\nMoss Cafe", False),
        ("Alba\n\nBill to:\n\nMoss Cafe", False),
        ("Alba\nCustomer - Moss Cafe", False),
        ("Customer:\n  Name: Moss Cafe", False),
        ("Name and address of the customer: Moss Cafe", False),
        ("Customer\nAlba\nSupplier\nMoss Cafe", True),
        ("Ship to\nMoss Cafe", False),
        ("Sold to Moss Cafe\nInvoice 7", False),
        ("| Customer | Moss Cafe |", False),
        ("| Day | Customer | Town |\n| Mon | Moss Cafe | Leeds |", False),
        ("The customer is Moss Cafe.", False),
    ],
)
def test_text_passes_on_two_readings_unless_it_has_another_label(text, passes):
    found = row(text, TEXT, "Moss Cafe", name="supplier")
    assert found == ("found_and_agreed" if passes else "no_witness")


def chat(system, user):
    return [{"role": "system", "content": system}, {"role": "user", "content": user}]


@pytest.mark.parametrize(
    ("name", "kind", "system", "value"),
    [
        ("date", DATE, "Date: 4 January 2028", "2028-01-04"),
        ("landlord", TEXT, "You work for Norvik Legal.", "Norvik Legal"),
    ],
)
def test_the_system_message_vouches_only_if_it_holds_the_document(name, kind, system, value):
    def passes(*turns, **options):
        return supplied(chat(*turns), kind, value, name=name, **options)["route"] == "repaired"

    lease = "The lease was signed on Monday."
    assert not passes(system, lease)
    assert passes(system, lease, was=CUT)
    assert passes(system, lease, by="second")
    assert passes(system, "Extract the fields.")
    assert passes(f"{system}\nZ: 0", lease)  # The first answer took its z from there.


@pytest.mark.parametrize("filler", ["supplier", "unknown", "N/A"])
def test_a_filler_is_no_text_of_the_source(filler):
    text = "Name the supplier, or say unknown or N/A."
    assert row(text, TEXT, filler, name="supplier") == "no_witness"


@pytest.mark.parametrize(
    ("second", "is_another"),
    [("second", True), ("first-mini", True), ("first", False), (None, False)]
    + [(name, False) for name in ("FIRST", "acme/first", "first-2026-08-06", "first:latest")],
)
def test_a_second_model_is_one_of_another_name(second, is_another):
    assert witness(RECEIPT, NUMBER, 120, by=second) == ("second_model" if is_another else None)


def test_a_held_value_says_what_would_settle_it_and_only_if_it_would():
    held = supplied(RECEIPT, NUMBER, 120)
    assert held["supplied"][0]["evidence"]["wants_witness"]
    assert held["proposal"] == {"z": 0, "field": 120}
    message = held["decision"]["escalation_message"]
    assert "second model" in message
    assert "`trusted`" in message
    for hopeless in (supplied(RECEIPT, NUMBER, 121), supplied(RECEIPT, NUMBER, 120, risk="HIGH")):
        assert "wants_witness" not in hopeless["supplied"][0]["evidence"]
        assert "trusted" not in hopeless["decision"]["escalation_message"]


@pytest.mark.parametrize(
    ("name", "is_meant"),
    [
        *((name, True) for name in ("fee", "lines.fee", "/lines/fee", "/lines/*/fee", "lines.0")),
        *((name, False) for name in ("/fee", "other.fee", "lines.1.fee", "lines.fee.net")),
    ],
)
def test_trusted_and_derived_take_the_paths_that_pinned_takes(name, is_meant):
    def route(fee, **policy):
        lines = {"type": "array", "items": schema_of(sku=TEXT, fee=NUMBER)}
        answer = {"lines": [{"sku": "A-7", "fee": fee}]}
        failure = output(
            {"lines": [{"sku": "A-7"}]},
            {"model_response": answer, "second_response": answer},
            schema=schema_of(lines=lines),
            prompt="Parcel A-7 came to 120, after 100 last time.",
        )
        return result_of(failure, **policy)["route"]

    assert (route(120, trusted=[name]) == "repaired") is is_meant
    assert (route(220, trusted=["fee"], derived=[name]) == "repaired") is is_meant


def test_trust_and_low_risk_make_the_second_reading_a_witness_and_nothing_else():
    assert witness(RECEIPT, NUMBER, 120, risk="LOW") == "low_risk"
    assert witness(RECEIPT, NUMBER, 120, trusted=["field"]) == "trusted"
    assert witness(RECEIPT, NUMBER, 120, trusted=["other"]) is None
    assert row(RECEIPT, NUMBER, 120, trusted=["field"], second=100) == "readings_differ"
    assert row(RECEIPT, NUMBER, 120, trusted=["field"], second=None) == "no_witness"
    assert row(RECEIPT, NUMBER, 121, trusted=["field"]) == "not_in_source"
    assert "witness" not in weakest(RECEIPT, NUMBER, 120, trusted=["field"], was=CUT)


def test_a_spot_check_takes_its_share_of_the_records_that_rest_on_trust():
    def checked(share, **options):
        failures = (attempted(RECEIPT, NUMBER, 120, id=f"r{n}", **options) for n in range(200))
        results = (result_of(failure, trusted=["field"], spot_check=share) for failure in failures)
        return {r["id"]: r for r in results if outcome(r) == ("human-review", "SPOT_CHECK")}

    few, more = checked(0.1), checked(0.5)
    assert 10 < len(few) < 30
    assert few.keys() < more.keys()
    assert all(result["proposal"] == {"z": 0, "field": 120} for result in few.values())
    assert not checked(1, by="second")
