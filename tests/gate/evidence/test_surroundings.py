"""A pressed value that the source, or the text it replaces, gives only with something on it."""

from decimal import Decimal

import pytest

from tests.support.evidence import DATE, NUMBER, TEXT, TRUTH, schema_of, supplied, weakest, witness

STATUS = {"enum": ["paid", "open"]}
PARTY, PHONE = schema_of(phone=TEXT), "Phone: 555 0132\nFax: 555 0199"
DAY, LEVEL = "2027-03-01", Decimal("4.1")


def passes(name, kind, text, value):
    """The source has other figures too, so that only a label can vouch for one."""
    return weakest(f"Ref Q-7, 9 May 2020: 77\n{text}", kind, value, name=name)["score"] > 0


@pytest.mark.parametrize(
    ("name", "kind", "value", "plain", "changed"),
    [
        ("total", NUMBER, 480, "Total: 480 €", "Total: 480 → 430"),
        ("total", NUMBER, 480, "• Total → 480", "Total ≠ 480"),
        ("total", NUMBER, 480, "**Total: 480**", "~~Total: 480~~"),
        ("total", NUMBER, 480, "The total is 480.", "Is the total 480? No."),
        ("total", NUMBER, 480, "Total: 480, Paid: yes", "Total: was 480, now 430"),
        ("total", NUMBER, 480, "| Total | | 480 |", "Total: -   480"),
        ("rent", NUMBER, 950, "Rent: 950\npayable to Ann", "Rent: 950\nper week"),
        ("tax", NUMBER, 19, "Tax @ 20%: 19", "Tax % 19"),
        ("tax", NUMBER, 19, "Tax: 19", "Tax #19"),
        ("tax_rate", NUMBER, 19, "Tax rate %: 19", "Tax rate: 19 bps"),
        ("price", NUMBER, 50, "Price: 50", "Price: 50¢"),
        ("height", NUMBER, 5, "Height: 5", "Height: 5' 11\""),
        ("quantity", NUMBER, 3, "Quantity: 3 boxes", "Quantity: 3 boxes of 12"),
        ("dose_mg", NUMBER, 5, "Dose: 5 mg", "Dose: 5 mg, increase to 10 mg"),
        ("dose_mg", NUMBER, 5, "Dose | 5 | mg", "Dose | 5 | mg/kg"),
        ("sodium", NUMBER, LEVEL, "Sodium | 4.1 |", "Sodium | | 4.1 |"),
        ("sodium", NUMBER, LEVEL, "Sodium: 4.1 mmol/L H", "Sodium: 4.1 mmol/L (last year)"),
        ("urea_mg_dl", NUMBER, LEVEL, "Urea: 4.1 mg/dL", "Urea: 4.1 mg/L"),
        ("urea_mg_dl", NUMBER, LEVEL, "Urea | 4.1 | mg/dL", "Urea | 4.1 | mmol/L"),
        ("hb", NUMBER | {"description": "In g/dL"}, 13, "Hb: 13 g/dL", "Hb: 13 g/L"),
        ("due", DATE, DAY, "Due: Monday, 1 March 2027", "Due: 1 March 2027 + 30 days"),
        ("due", DATE, DAY, "Due: 1 March 2027 at 2 pm", "Due: 1 March 2027 CANCELLED"),
        ("due", DATE, DAY, "Due: 1 March 2027 (Mon)", "Due: 1 March 2027, moved to 9 April 2027"),
        ("due", DATE, DAY, "Due | 1 March 2027 |", "Due | 1 March 2027 | 9 April 2027"),
        ("order_no", TEXT, "K-1", "Order no: K-1 Order date: 3 May", "Order no: K-1 (void)"),
        ("account_no", TEXT, "4471", "Account #4471", "Account no: ****4471"),
        ("allergy", TEXT, "Latex", "Allergy: Latex; Ward: 3", "Allergy: Latex; Penicillin"),
        ("order_no", TEXT, "1", "Order 1", "Order 1 of 3"),
        ("iban", TEXT, "GB00 1234", "IBAN: GB00 1234\n12 High St", "IBAN: GB00 1234\n5678 90"),
        ("dob", DATE, DAY, "DOB: 1 March 2027 (4 y)", "DOB: 1 March 2027 (estimated)"),
        ("city", TEXT, "Leeds", "City: Leeds, UK", "City: Leeds, or nearby"),
        ("drugs", {"type": "array"}, ["Iron"], "Drugs: Iron", "Drugs: Iron, Zinc"),
        ("ann", PARTY, {"phone": "555 0132"}, f"\nAnn:\n{PHONE}", f"\nNext of kin:\n{PHONE}"),
        ("allergy", TEXT, "latex", "Allergy: latex", "Allergy: not latex"),
        ("diagnosis", TEXT, "Sepsis", "Diagnosis: Sepsis", "Diagnosis: ?Sepsis"),
        ("diagnosis", TEXT, "Sepsis", "Diagnosis: Sepsis.", "Diagnosis: Possible Sepsis"),
        ("diagnosis", TEXT, "Hodgkin", "She has Hodgkin disease.", "She has non-Hodgkin disease."),
        ("tenant", TEXT, "Ann Lee", 'Ann Lee (the "Tenant") and', 'Ann Lee (the "Landlord") and'),
        ("vendor", TEXT, "Alba Ltd", 'with Alba Ltd ("Alba") and', "| Carrier     | Alba Ltd |"),
        ("patient", TEXT, "Ann Lee", "Patient: Mrs Ann Lee", "Patient: Mother of Ann Lee"),
        ("buyer", TEXT, "Jo Park", "Buyer: Jo Park <jo@park.example>", "Buyer: Jo Park <left>"),
        ("drug", TEXT, "Iron", "Drug: Iron 200 mg", "Drug: Iron 200 mg stopped"),
        ("total", NUMBER, 480, "Total: 480, due 1 May 2027", "Total: 480, from 1 May 2027 on 430"),
        ("total", NUMBER, 480, "Total: 480 €, due in 30 days.", "Total: 480 €, for 30 days."),
        ("total", NUMBER, 480, "Total: 480; paid by card", "Total: 480; paid monthly"),
        ("months", NUMBER, 12, "Months: 12, signed 1 May 2027", "Months: 12, later 24 months"),
        ("due", DATE, DAY, "Due: 1 March 2027 (net 30)", "Due: 1 March 2027 less 30 days"),
        ("due", DATE, DAY, "Due: 2027-03-01, total 120.00", "Due: 2027-03-01, now 2027-04-09"),
        ("order_no", TEXT, "K-1", "Order no: K-1, dated 3 May 2027", "Order no: K-1, now K-2"),
        ("smoker", TRUTH, True, "Smoker: Yes\nNo. 4", "Smoker: Yes | No"),
        ("smoker", TRUTH, True, "Smoker: Y", "Smoker: Y  [ ]  N  [x]"),
        ("status", STATUS, "paid", "Status = paid", "Status != paid"),
        ("status", STATUS, "paid", "Status: paid", "Status: ☐ paid"),
    ],
)
def test_whatever_is_not_known_to_be_harmless_holds_a_value(name, kind, value, plain, changed):
    assert passes(name, kind, plain, value)
    assert not passes(name, kind, changed, value)


@pytest.mark.parametrize(
    ("kind", "value", "whole", "more"),
    [
        (NUMBER, 24, "$24.", "24. Not sure"),
        (NUMBER, 24, "24 €", "≠24"),
        (NUMBER, 24, "24°C", "(24)"),
        (NUMBER, 24, "24 boxes", "24 plus"),
        (DATE, DAY, "1 March 2027 10:00", "1 March 2027 or later"),
        (DATE, DAY, "1 March 2027 (Mon)", "1 March 2027?"),
        (DATE, DAY, "1 March 2027.", "<1 March 2027"),
        (STATUS, "paid", "paid.", "paid?"),
        (TEXT | {"pattern": r"^\d+$"}, "4471", "4471 .", "****4471"),
    ],
)
def test_a_reading_accounts_for_all_of_the_text_that_it_replaces(kind, value, whole, more):
    assert witness(None, kind, value, was=whole, second=None) == "replaced_text"
    assert witness(None, kind, value, was=more, second=None) is None


def test_a_label_that_fits_two_fields_ties_neither():
    kind, value = schema_of(order_no=TEXT, order_id=TEXT), {"order_no": "K-1", "order_id": "K-1"}
    entries = supplied("Order: K-1\nRef Q-7", kind, value)["supplied"]
    assert [entry["evidence"]["row"] for entry in entries] == ["no_witness"] * 2


def test_a_place_is_found_far_along_a_line_of_special_characters():
    prompt = "ﬁ™ " * 500 + "Total: ７７"
    assert prompt[slice(*weakest(prompt, NUMBER, 77, name="total")["place"])] == "７７"
