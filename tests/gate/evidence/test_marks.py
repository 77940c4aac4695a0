"""Signs, points and groups of digits that are part of a pressed value. All are model-written."""

import json
from decimal import Decimal

import pytest

import mendgate
from tests.support.evidence import NUMBER, TEXT, schema_of, weakest

LOSS, GAIN = Decimal("-250.00"), Decimal("250.00")


def passes(name, kind, text, value):
    return weakest(f"Ref Q-7, 9 May 2020: 77\n{text}", kind, value, name=name)["score"] > 0


@pytest.mark.parametrize(
    ("text", "kind", "right", "wrong"),
    [
        ("| Item | - 250.00 |", NUMBER, LOSS, GAIN),
        ("Item\t− 250.00", NUMBER, LOSS, GAIN),
        ("Item: – $250.00", NUMBER, LOSS, GAIN),
        ("Item: ( 250.00 )", NUMBER, LOSS, GAIN),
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
