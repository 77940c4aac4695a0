"""Signs, points and groups of digits that are part of a pressed value. All are model-written."""

import json
from decimal import Decimal

import pytest

import mendgate
from tests.support.evidence import NUMBER, TEXT, schema_of, weakest

LOSS, GAIN = Decimal("-250.00"), Decimal("250.00")
EARLY, LATE = "2027-03-14T08:20:00Z", "2027-03-14T09:45:00Z"


def passes(name, kind, text, value):
    return weakest(f"Ref Q-7, 9 May 2020: 77\n{text}", kind, value, name=name)["score"] > 0


@pytest.mark.parametrize(
    ("text", "kind", "right", "wrong"),
    [
        ("| Item | - 250.00 |", NUMBER, None, GAIN),
        ("Item: - 250.00", NUMBER, None, LOSS),
        ("Item\t− 250.00", NUMBER, None, GAIN),
        ("Item: – $250.00", NUMBER, None, GAIN),
        ("Item: -$   250.00", NUMBER, None, GAIN),
        ("Item: $(   250.00)", NUMBER, None, GAIN),
        ("Item: EUR - 250.00", NUMBER, None, GAIN),
        ("Item = - 250.00", NUMBER, None, GAIN),
        ("Item - 250.00", NUMBER, GAIN, LOSS),
        ("Item: 250.00–", NUMBER, LOSS, GAIN),
        ("Item: 2 150.00 USD", {"type": "integer"}, None, 2150),
        ("Example:\nRef: A\nItem: 99\n\nItem: 250.00", NUMBER, GAIN, 99),
        ("## Example\n\nItem: 99\n## Document\nItem: 250.00", NUMBER, GAIN, 99),
        ("Item: 2027-03-14T08:20Z\nEnd: 2027-03-14T09:45Z", TEXT, EARLY, LATE),
        ("Item: 14 March 2027\nTime: 08:20 UTC\nEnd: 09:45 UTC", TEXT, EARLY, LATE),
        ("Item: 2027-03-14T09:45:00+05:30", TEXT, "2027-03-14T09:45:00+05:30", LATE),
        ("Item: 2:30 PM", TEXT, "14:30", "02:30"),
        ("Item: ER(+), PR(-)", TEXT, "ER(+), PR(-)", "ER(-), PR(+)"),
        ("Item: O–", TEXT, "O-", "O"),
        ("Item: 100 - 200 mg", TEXT, "100-200 mg", "100/200 mg"),
        ("Item: ann@law-firm.example", TEXT, "Ann@law-firm.example", "ann@lawfirm.example"),
        ("Item: 20-45-77", TEXT, "204577", "2045.77"),
        ("Item: Ann Lee-\nWong", TEXT, "Ann Lee-Wong", "Ann Lee"),
        ("Item: $1,250.00", TEXT, "$1,250.00", "$125,000"),
        ("Item: ( 250.00 )", NUMBER, None, GAIN),
        ("Item: 250,- EUR", NUMBER, GAIN, LOSS),
        ("Item: 14 March 2027, Gate 5, 08:20 UTC", TEXT, EARLY, "2027-03-14T00:00:00"),
        ("Item: 2027-03-14T09:45:00+05:30", TEXT, None, "2027-03-14T09:45:00-05:30"),
        ("Berlin,Germany\nItem: 12,50", NUMBER, Decimal("12.5"), 12),
        ("Example:\nItem: 99\n---\nItem: 250.00\n\nAnswer:", NUMBER, GAIN, 99),
        ("Item: hyper-\ntension", TEXT, "hypertension", "hypotension"),
        ("Item: @janedoe", TEXT, "@janedoe", "@jane"),
        ("Item :- 250.00", NUMBER, None, LOSS),
        ("Item        - 250,00 €", NUMBER, None, GAIN),
        ("Item: 1 200,00 €", NUMBER, 1200, 200),
        ("Item: EUR 1\u202f200,00", NUMBER, 1200, 1),
        ("Item 2 450,00", NUMBER, None, 2450),
        ("Item: .5 mg", TEXT, ".5 mg", "5 mg"),
        ("Item: 1/2 tablet", TEXT, "1/2 tablet", "1-2 tablet"),
        ("Item: 1.5 mg", TEXT, "1.5mg", "1-5 mg"),
        ("Item: ER+/PR-", TEXT, "ER+/PR-", "ER-/PR+"),
        ("Item: HER2-", TEXT, "HER2-", "HER2"),
        ("Item: BBB", TEXT, "BBB", "BBB-"),
        ("Item: O-", TEXT, "O-", "O"),
        ("Item: AB+", TEXT, "AB+", "AB"),
        ("Item: MIU", {"enum": ["mIU", "mg"]}, None, "mIU"),
    ],
)
def test_a_value_is_its_marks_too(text, kind, right, wrong):
    assert right is None or passes("item", kind, text, right)
    assert not passes("item", kind, text, wrong)


@pytest.mark.parametrize(("amount", "status"), [("107.11", "repaired"), ("114.12", "held")])
def test_a_row_whose_name_recurs_is_known_by_its_date(amount, status):
    payees = ["Alder", "Birch", "Cedar", "Birch"]
    rows = [
        {"booked": f"2027-03-1{n}", "payee": payee, "amount": f"{100 + 7 * n}.1{n}"}
        for n, payee in enumerate(payees)
    ]
    table = "\n".join(["Booked | Payee | Amount", *(" | ".join(row.values()) for row in rows)])
    row = schema_of(booked=TEXT, payee=TEXT, amount=TEXT)
    del rows[1]["amount"]
    first = json.dumps({"rows": rows})
    rows[1]["amount"] = amount

    outcome = mendgate.repair(
        schema_of(rows={"type": "array", "items": row}),
        first,
        prompt=table,
        ask=lambda *_: json.dumps({"rows": rows}),
    )

    assert outcome.status == status


def test_a_comma_between_the_cells_of_csv_is_no_part_of_them():
    rows = [{"id": f"TX-100{n}", "amount": amount} for n, amount in enumerate([41.7, 18.25, 7.5])]
    table = "\n".join(["id,amount", *(f"{row['id']},{row['amount']}" for row in rows)])
    whole = json.dumps({"rows": rows})

    outcome = mendgate.repair(
        schema_of(rows={"type": "array", "items": schema_of(id=TEXT, amount=NUMBER)}),
        whole[:55],
        finish_reason="length",
        prompt=table,
        ask=lambda *_: whole,
    )

    assert [row["amount"] for row in outcome.value["rows"]] == [
        Decimal(str(row["amount"])) for row in rows
    ]
