"""Every fast path gives the outcome that the stages give."""

import json
import random

import pytest

from mendgate.mending import mend
from tests.mending.schemas import BOOLEAN, INTEGER, NUMBER, PAYMENT, TEXT, list_of, record
from tools.fuzz.promises import alike, checked, the_long_way

LINE = record("tags", sku=TEXT, qty=INTEGER, free=BOOLEAN, tags=list_of({"type": "array"}))
INVOICE = record(
    "pay",
    v={"const": 1},
    id=TEXT,
    cur={"enum": ["EUR", None]},
    lines=list_of(LINE),
    pay={"oneOf": PAYMENT["oneOf"]},
    total=NUMBER,
) | {"$defs": PAYMENT["$defs"]}
ODD = [
    *("3", 3, 1.5, 1e21, "eur", "true", None, True, "", "...", "string", "it's", "None"),
    *("é”, 'a':", "\frac", "C:\new", "a\nb", "[1]", '{"qty": 1}', [1, 200], [], {}),
    *({"...": 1}, [[None, "__"]]),
    *("a</parameter>", "[ARGS]", "etc.", "XXXX", "your id here", "Insert x here", "ｘｘｘｘ"),
]
PIECES = [*"\"',:{}[]\\ \n", "```", "// x\n", "1,000", "True", "{{", '"id": "A", ', "\ud800"]
WRITERS = [repr, json.dumps, lambda v: json.dumps(v, indent=1), lambda v: json.dumps(v)[:-1] + ",}"]
WRAPPINGS = [
    *("%s", "%s", " %s\n", "```json\n%s\n```", "```\n%s\n```\n", "Here:\n%s\nThanks!", "[%s]"),
    *('{"result": %s}', "{'name': 'book', 'arguments': %s}", "%s}", "%s,"),
    *("%s\nPaid by bank.", "%s\nIn EUR, by card."),
]


def spoiled(rng):
    lines = [{"sku": "a b", "qty": n, "free": False, "tags": [[980, None]]} for n in range(2)]
    pay = {"method": "card", "ref": 7, "amount": 2.5}
    value = {"v": 1, "id": "A", "cur": "EUR", "lines": lines, "pay": pay, "total": 10.25}
    for _ in range(rng.randrange(3)):
        holder = rng.choice([value, value, pay, *lines])
        key = rng.choice(list(holder))
        change = rng.random()
        if change < 0.7:
            holder[key] = rng.choice(ODD)
        elif change < 0.85:
            holder[key.upper()] = holder.pop(key)
        else:
            del holder[key]
    text = rng.choice(WRAPPINGS) % rng.choice(WRITERS)(value)
    at = rng.randrange(len(text))
    damaged = [text[:at], text[:at] + rng.choice(PIECES) + text[at:], text[:at] + text[at + 1 :]]
    return rng.choice([text, text, text, *damaged])


def test_spoiled_invoices():
    rng = random.Random(1)
    mended = 0
    for _ in range(1500):
        text, schema = spoiled(rng), rng.choice([INVOICE, INVOICE, True])
        options = {
            "finish_reason": rng.choice([None, None, "stop", "length"]),
            "context": rng.choice([None, {"id": "B", "pay": {"ref": 9}}]),
        }
        result = checked(text, schema, **options)
        assert alike(result, the_long_way(text, schema, **options)), ascii(text)
        mended += result.ok
    assert 200 < mended < 1300


@pytest.mark.parametrize("form", ["%s", "```json\n%s\n```", "Here: %s"])
def test_a_declared_function_is_not_an_envelope(form):
    value = {"function": {"name": "other", "arguments": {"a": 1}}}
    schema = record(function={"type": "object"}) | {"title": "mine"}
    text = form % json.dumps(value)
    assert mend(text, schema).value == the_long_way(text, schema).value == value


@pytest.mark.parametrize(
    "placeholder",
    [
        *("__", " ...", "<id>", "[your name]", "${id}", "YOUR_ID", "your id here", "Insert x here"),
        *("xxx-xxxx", "XX公司", "DD/MM/YYYY", "yyyy-mm-dd", "Mr. XXX", "20XX", "$NAME", "《姓名》"),
        *("Placeholder", "etc.", "Replace me", "string", "A" * 200 + "[truncated]", "…", "???"),
    ],
)
def test_the_quick_look_misses_no_placeholder(placeholder):
    assert "placeholder" in mend({"id": placeholder}, True).errors[0].message


@pytest.mark.parametrize("written", ["1.10", "-0", "-0.0", "15e-1", "1E2", "0." + "0" * 45 + "1"])
@pytest.mark.parametrize("form", ['{"id": %s}', "{'id': %s }", '{"id": %s,}'])
def test_a_number_keeps_its_spelling(form, written):
    assert mend(form % written, record(id=TEXT)).value == {"id": written}
