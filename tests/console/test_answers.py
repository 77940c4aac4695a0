"""The fields that a held record is given, and the value that a reviewer's answers make."""

import json
import re
from dataclasses import replace
from decimal import Decimal

import pytest

from mendgate.catalogue.folder import FolderCatalogue
from mendgate.console.answers import answered, first_text
from mendgate.console.document import document_of
from mendgate.operations.actions.drafts import RefusedError
from mendgate.operations.actions.fields import offer_for
from mendgate.operations.actions.typed import read_date, read_number
from mendgate.values.exact import digest, dumps
from mendgate.values.paths import ABSENT
from tests.console.documents import CHAT, KNOWN, disputed
from tests.operations.samples import DRIFTED, held
from tests.support.evidence import NUMBER, TEXT, schema_of
from tests.support.records import output


def offer(record):
    return offer_for(record, FolderCatalogue(None))


def doubts(record):
    fields = (one for one in offer(record).fields if one.doubt)
    return {one.title: [candidate.value for candidate in one.candidates] for one in fields}


def answer(record, **form):
    form = {name.replace("_", ":/", 1): text for name, text in form.items()}
    found = answered(offer(record), form)
    return [error["message"] for error in found.errors] or found.value


@pytest.mark.parametrize(
    ("text", "mark", "written"),
    [
        ("5,359.50", None, "5359.50"),
        ("5.359,50 €", ".", "5359.50"),
        ("$1,250", None, "1250"),
        ("1.250", ",", "1250"),
        ("1.250", ".", "1.250"),
        ("0.125", ",", "0.125"),
        ("2\u00a0400,00", None, "2400.00"),
        ("12'450.00", None, "12450.00"),
        ("1,23,456.70", None, "123456.70"),
        ("(250.00)", None, "-250.00"),
        ("-5", None, "-5"),
        ("123456789012345678901234567890.10", None, "123456789012345678901234567890.10"),
    ],
)
def test_a_number_is_read_as_the_source_writes_it_with_every_digit(text, mark, written):
    assert dumps(read_number(text, mark)).decode() == written


@pytest.mark.parametrize(
    "text", ["1,250", "1.250", "5 mg", "12%", "1,2,3", "<5", "250 CR", "", "1+1"]
)
def test_a_number_without_one_reading_is_refused(text):
    with pytest.raises(RefusedError):
        read_number(text, None)


def test_a_refusal_gives_spellings_that_have_one_reading():
    with pytest.raises(RefusedError, match=r"Write 1\.2500 or 1250\."):
        read_number("1.250", None)
    with pytest.raises(RefusedError, match="Write 4 March 2027 or 3 April 2027"):
        read_date("03/04/2027", None)
    assert read_number("1,250", None, whole=True) == 1250


@pytest.mark.parametrize(
    ("text", "order"),
    [("03/04/2027", "dmy"), ("4/3/27", "mdy"), ("3 avril 2027", None), ("2027-04-03", "mdy")],
)
def test_a_date_is_read_as_the_source_writes_it(text, order):
    assert read_date(text, order).isoformat() == "2027-04-03"


@pytest.mark.parametrize("text", ["31/02/2027", "soon", "by 2027-04-03", "13/04/62"])
def test_a_date_without_one_reading_is_refused(text):
    with pytest.raises(RefusedError):
        read_date(text, "dmy")


def test_a_value_that_drifted_offers_both_of_its_values():
    assert doubts(held(DRIFTED))["Total"] == [Decimal("418.65"), Decimal("481.65")]


def test_a_record_without_places_still_has_its_readings_marked():
    record = held(disputed("old"))
    for entry in record.result["supplied"]:
        entry["evidence"] = {"row": "readings_differ", "score": 0}
    for error in record.result["errors"]:
        del error["code"]

    (total,) = (one for one in offer(record).fields if one.doubt)
    *_, part = document_of(CHAT, [candidate.place for candidate in total.candidates])["parts"]
    assert [">3,746.25</mark>" in part["html"], ">5,359.50</mark>" in part["html"]] == [True, True]
    assert answer(record, pick_total=digest(Decimal("5359.50"))) == {
        **KNOWN,
        "total": Decimal("5359.50"),
    }


def test_a_choice_and_a_typed_value_together_are_refused():
    (refusal,) = answer(
        held(disputed("both")), pick_total=digest(Decimal("3746.25")), typed_total="7"
    )

    assert "chose one value and typed another" in refusal


def test_a_list_that_was_read_with_two_lengths_is_a_choice():
    attempt = {"model_response": '{"n": [11, 22]}', "second_response": '{"n": [11, 22, 33]}'}
    schema = schema_of(n={"type": "array", "items": NUMBER})
    record = held(output('{"n": [11, ', attempt, schema=schema, prompt="Counts: 11, 22, 33"))

    assert doubts(record)["N"] == [[11, 22], [11, 22, 33]]
    assert answer(record) == ["Choose or give a value."]
    assert answer(record, pick_n=digest([11, 22, 33])) == {"n": [11, 22, 33]}


def test_a_missing_object_has_an_input_for_each_field_and_a_forbidden_field_can_go():
    schema = schema_of(payee=schema_of(firstName=TEXT, age=NUMBER)) | {
        "additionalProperties": False
    }
    record = held(output('{"extra": 1}', schema=schema, attempts=3))

    assert set(doubts(record)) == {"Extra", "Payee › First Name", "Payee › Age"}
    form = {"typed_payee/firstName": "Li", "typed_payee/age": "40", "pick_extra": digest(ABSENT)}
    assert answer(record, **form) == {"payee": {"firstName": "Li", "age": 40}}


def test_inputs_that_come_back_as_they_were_offered_change_nothing():
    value = {
        "a": " two\nlines ",
        "b": "nul\x00",
        "c": 1e-7,
        "d": None,
        "e": [],
        "f": True,
        "g": 1.25,
    }
    record = held(output(json.dumps(value), schema=schema_of(z=NUMBER), prompt="Preis 12,50"))
    offered = offer(record)
    form = {f"typed:{one.pointer}": first_text(one).replace("\n", "\r\n") for one in offered.fields}

    assert form["typed:/g"] == "1,25"
    assert answered(offered, form | {"typed:/z": "1.000"}).value == offered.value | {"z": 1000}


def test_an_answer_for_a_field_that_is_not_offered_is_refused_and_not_dropped():
    with pytest.raises(RefusedError, match="have changed"):
        answer(held(DRIFTED), typed_other="1")


def test_a_valid_value_with_too_little_evidence_is_shown_first_and_needs_no_choice():
    record = held(
        output(
            '{"total": 5} Make of it what you will.', schema=schema_of(total=NUMBER), risk="HIGH"
        )
    )

    assert doubts(record)
    assert answer(record) == {"total": 5}


@pytest.mark.parametrize("first", ['{"memo": "for Ramona"}', '{"memo": "for Ramona", "name": "Ram'])
def test_no_reading_of_a_masked_field_is_offered_even_once_revealed(first):
    attempt = {
        "model_response": '{"memo": "for Ramona", "name": "Ramona Vance"}',
        "second_response": '{"name": "Li Wu"}',
    }
    schema, prompt = schema_of(memo=TEXT, name=TEXT), "Ramona Vance saw Li Wu."
    record = held(output(first, attempt, schema=schema, prompt=prompt), mask=["name"])
    revealed = replace(record, revealed=True)

    assert doubts(revealed) == {"Name": ["[masked /name]"]}
    assert not re.search("Ram|Vance|Wu", repr([offer(record), offer(revealed)]))
