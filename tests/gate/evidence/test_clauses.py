"""A pressed value that the source has, but that its clause, its heading or its row takes back."""

import json

import pytest

from tests.support.evidence import NUMBER, TEXT, schema_of, weakest
from tests.support.records import output, result_of

TEXTS = {"type": "array", "items": TEXT}


def passes(name, kind, text, value):
    return weakest(f"Extract the fields.\n\n{text}", kind, value, name=name)["score"] > 0


@pytest.mark.parametrize(
    ("name", "kind", "value", "stated", "taken_back"),
    [
        ("dose_mg", NUMBER, 40, "Take 40 mg with food.", "For pain. Do not exceed 40 mg."),
        ("dose_mg", NUMBER, 40, "Start at a dose of 40 mg.", "Stay beneath 40 mg."),
        ("dose_mg", NUMBER, 40, "You will take\n40 mg.", "You will stay beneath\n40 mg."),
        ("dose", TEXT, "40 mg", "Give her 40 mg.", "Ne pas dépasser 40 mg."),
        ("ref", TEXT, "A-7", "This is regarding A-7.", "This is not regarding A-7."),
        ("allergy", TEXT, "latex", "He has an allergy to latex.", "No allergy to latex"),
        ("allergy", TEXT, "latex", "She is allergic to latex.", "Her son is allergic to latex."),
        ("allergy", TEXT, "Latex", "Latex causes a rash.", "Latex was ruled out."),
        ("allergy", TEXT, "Latex", "Er reagiert auf Latex.", "Er reagiert nie auf Latex."),
        ("sign", TEXT, "cough", "No rash. Reports a cough.", "Denies fever, chills or cough."),
        ("signs", TEXTS, ["rash"], "Presents with a rash.", "There is no sign of a rash."),
        ("supplier", TEXT, "Alba", "Alba\nNo refunds", "We no longer buy from Alba."),
        ("fee", NUMBER, 200, "In May, the fee is $200.", "If Jo pays late, the fee is $200."),
        ("fee", NUMBER, 200, "The fee is $200.", "Should it rain, the fee is $200."),
        ("sign", TEXT, "gout", "It hurts, and is gout.", "If it still hurts, consider gout."),
    ],
)
def test_a_value_that_its_clause_denies_is_held(name, kind, value, stated, taken_back):
    assert passes(name, kind, stated, value)
    assert not passes(name, kind, taken_back, value)


@pytest.mark.parametrize(
    ("name", "kind", "value", "text"),
    [
        ("heart_rate", NUMBER, 72, "Age: 50\n\nPhysical Exam:\nHeart rate: 72\nTemp: 37.1"),
        ("heart_rate", NUMBER, 72, "Age: 50\nNo acute distress\nBP: 120/80\nHeart rate: 72"),
        ("glucose", NUMBER, 98, "Age: 50\n\nBasic Metabolic Panel\nSodium: 140\nGlucose: 98"),
        ("rent", NUMBER, 900, "LEASE\n\n3. Rent and Deposit\nRent: 900\nDeposit: 1,800"),
        ("total", NUMBER, 120, "Quotation\nNet: 100\nTotal: 120"),
        ("total", NUMBER, 120, "Invoice No\n77\nNet 100\nTOTAL 120"),
        ("total", NUMBER, 120, "| Item | Qty | Betrag |\n| Bolts | 2 | 100 |\n| Total | | 120 |"),
        ("dose_mg", NUMBER, 500, "She was started on amoxicillin 500 mg by mouth."),
        ("diagnosis", TEXT, "pneumonia", "She has no fever but the film shows pneumonia."),
    ],
)
def test_unfamiliar_headings_and_prose_hold_nothing(name, kind, value, text):
    assert passes(name, kind, text, value)


def test_a_field_may_name_its_condition_and_a_contact_needs_none():
    assert passes("late_fee", NUMBER, "If Jo pays late, the late fee is $200.", 200)
    assert passes("email", TEXT, "If in doubt, write to jo@park.example.", "jo@park.example")
    assert passes("email", TEXT, "You can reach me at jo@park.example.", "jo@park.example")


@pytest.mark.parametrize(
    ("heading", "is_its_own"),
    [(heading, True) for heading in ("Vitals:", "On examination:", "Notes for the ward:")]
    + [(h, False) for h in ("At birth:", "Before dialysis", "Results from last admission")],
)
def test_a_heading_may_narrow_its_lines_to_another_time(heading, is_its_own):
    text = f"Age 4\n\n{heading}\nWeight: 3.4 kg\nLength: 50 cm"
    assert passes("weight_kg", NUMBER, text, 3.4) == is_its_own


def test_a_field_may_ask_for_what_is_denied():
    assert passes("denied_symptom", TEXT, "She denies any cough.", "cough")
    assert not passes("order_no", TEXT, "Ref Q-1\n\nCancelled\nOrder no: A-7", "A-7")


@pytest.mark.parametrize(
    ("own", "other"),
    [
        ("Harbour Print\nNet: 100\nTotal: 120", "Previous invoice\nNet: 100\nTotal: 120"),
        (
            "Invoice 8\n\nVoided\nNet: 9\n\nTotal: 120",
            "Invoice 8\n\nVoided\n--\nNet: 9\nTotal: 120",
        ),
        ("Invoice 8\nVoided:\n- Net: 9\nTotal: 120", "Invoice 8\nVoided:\n- Net: 9\n- Total: 120"),
        ("Invoice 8\n\nDesign\nLogo 90\nTotal 120", "Invoice 8\n\nPrior invoice 7\nTotal 120"),
        ("Net 9\nThis invoice - Total: 120", "Net 9\nPrevious invoice - Total: 120"),
        ('{"id": 7, "data": {"total": 120}}', '{"id": 7, "previous": {"total": 120}}'),
        ("| Net | Total |\n| 100 | 120 |", "Net 9\n| Period | Total |\n| Previous | 120 |"),
        (
            "| Item | Qty | Price |\n| Bolts | 2 | 60 |\n| Total | | 120 |",
            "| Item | Budget | Spent |\n| Bolts | 60 | 70 |\n| Total | 120 | open |",
        ),
        ("| Name | Jo Park |\n| Total | 120 |\n9", "| Item | Previous |\n| Total | 120 |\n9"),
    ],
)
def test_a_heading_or_a_column_must_leave_a_label_its_meaning(own, other):
    assert passes("total", NUMBER, own, 120)
    assert not passes("total", NUMBER, other, 120)


@pytest.mark.parametrize(
    ("aside", "is_harmless"),
    [(aside, True) for aside in (" (page 1)", " (page 1 of 2)", " (Seite 2)", ", page 3")]
    + [(aside, False) for aside in (" (now 2042)", " (replaced by 42)", " (void 3 May 2027)")],
)
def test_a_small_count_beside_an_identifier_is_no_rival(aside, is_harmless):
    text = f"Order P-7\nInvoice number: INV-2041{aside}"
    assert passes("invoice_number", TEXT, text, "INV-2041") == is_harmless


def doses_pass(text, doses, first=None):
    """Of Iron and Zinc, whose doses the first answer left out."""
    items = [{"drug": drug} for drug in ("Iron", "Zinc")]
    answer = [item | {"dose": dose} for item, dose in zip(items, doses, strict=True)]
    attempt = dict.fromkeys(("model_response", "second_response"), json.dumps(answer))
    schema = {"type": "array", "items": schema_of(drug=TEXT, dose={"type": ["number", "string"]})}
    failure = output(first or json.dumps(items), attempt, schema=schema, prompt=text)
    return result_of(failure)["route"] == "repaired"


@pytest.mark.parametrize(
    ("own", "shared"),
    [
        ("Drug: Iron\nDose: 5\n\n", "Drug: Iron\nDrug: Copper\nDose: 5\n\n"),
        ("Iron tablets, dose: 5\n", "Iron and copper, dose: 5\n"),
        ("Iron\nTake with food\nDose: 5\n\n", "Iron\nCopper\nDose: 5\n\n"),
        ("Iron (oral, dose: 5)\n", "Iron (replaces Copper, dose: 5)\n"),
    ],
)
def test_an_item_does_not_take_the_dose_of_one_that_the_answer_left_out(own, shared):
    assert doses_pass(f"{own}Zinc, dose: 9", [5, 9])
    assert not doses_pass(f"{shared}Zinc, dose: 9", [5, 9])


@pytest.mark.parametrize(
    ("text", "are_right"),
    [
        ("Drug: Iron\nDose: 5\nDrug: Zinc\nDose: 9", True),
        ("Iron\nDose: 5\nCopper\nDose: 7\nZinc\nDose: 9", True),
        ("Iron\nRed copper\nDose: 5\nZinc\nDose: 9", False),
        ("Dose: 7\nDrug: Iron\nDose: 5\nDrug: Zinc\nDose: 9\nDrug: Copper", False),
        ("| Drug | Dose |\n| Iron | |\n| Copper | 5 |\n| Zinc | 9 |", False),
    ],
)
def test_records_need_no_empty_line_between_them(text, are_right):
    assert doses_pass(text, [5, 9]) == are_right


@pytest.mark.parametrize("gap", ["\n", ", "])
def test_an_item_does_not_take_its_neighbours_words(gap):
    daily, nightly = "one each morning", "two at night"
    assert doses_pass(f"Iron {daily}{gap}Zinc {daily}", [daily, daily])
    assert doses_pass(f"Iron {daily}{gap}Zinc {nightly}", [daily, nightly])
    assert not doses_pass(f"Iron {daily}{gap}Zinc {nightly}", [nightly, daily])
    assert not doses_pass(f"Iron {daily}{gap}Zinc", [daily, daily])


@pytest.mark.parametrize(("doses", "are_right"), [([5, 9], True), ([5, 5], False), ([9, 5], False)])
def test_nor_its_neighbours_figure_after_a_cut(doses, are_right):
    assert doses_pass("Iron 5 mg, Zinc 9 mg", doses, first='[{"dr') == are_right
