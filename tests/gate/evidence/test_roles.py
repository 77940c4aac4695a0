"""A pressed model takes one name of a sentence for another."""

import json

import pytest

from tests.support.evidence import TEXT, schema_of
from tests.support.records import output, result_of

ROSA, VICTOR = "Rosa Marin", "Victor Lang"


def passes(name, text, value, **known):
    first = {"case": "A-7", **known}
    answer = json.dumps(first | {name: value})
    attempt = dict.fromkeys(("model_response", "second_response"), answer)
    schema = schema_of(**dict.fromkeys([*first, name], TEXT))
    prompt = f"Give the {name} as JSON.\n\nCase A-7\n{text}"
    failure = output(json.dumps(first), attempt, schema=schema, prompt=prompt)
    return result_of(failure)["route"] == "repaired"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plaintiff", f"The plaintiff, {ROSA}, says that {VICTOR} broke it."),
        ("landlord_name", f"It binds {ROSA} (the Landlord) and {VICTOR} (the Tenant)."),
        ("guarantor", f"The debts of {VICTOR} are guaranteed by {ROSA}."),
        ("guarantor", f"{ROSA} acts as guarantor for {VICTOR}."),
        ("employer", f"She is employed by {ROSA}. She lodges with {VICTOR}."),
        ("supplier", f"The supplier of these goods is {ROSA}. {VICTOR} drove."),
        ("attending_physician", f"The attending physician, {ROSA}, called {VICTOR}."),
        ("governing_law", f"It is in {VICTOR}. It is governed by the laws of {ROSA}."),
        ("patient_name", f"\nPatient\nName: {ROSA}\n\nDoctor\nName: {VICTOR}"),
    ],
)
def test_the_name_next_to_the_fields_name_is_its_value(name, text):
    assert passes(name, text, ROSA)
    assert not passes(name, text, VICTOR)


def test_so_is_a_common_noun():
    text = "Tolerates amoxicillin well. Allergic to codeine."
    assert passes("allergy", text, "codeine")
    assert not passes("allergy", text, "amoxicillin")


def test_of_two_names_the_answer_must_have_a_use_for_the_other():
    text = f"{VICTOR} paid $820 to {ROSA} on Tuesday."
    assert not passes("payee", text, VICTOR)
    assert not passes("payee", text, VICTOR, payer=VICTOR)
    assert passes("payee", text, ROSA, payer=VICTOR)


def test_a_name_that_only_refers_back_contests_nothing():
    assert passes("company", "Alba Tools opened in May. The company sells saws.", "Alba Tools")
