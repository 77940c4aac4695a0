"""A masked value is not shown and not searched."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mendgate.catalogue import open_catalogue
from mendgate.errors import MendgateError
from mendgate.gate.policy import Policy
from mendgate.operations.actions.restarts import editable
from mendgate.operations.held import known_in
from mendgate.settings import Settings
from mendgate.values.exact import dumps
from tests.operations.masks import STRICT, draft_of, everything, masked, revealed, shown_to_anyone
from tests.operations.samples import CARD, DRIFTED, PRIVATE, held
from tests.support.records import call, output, result_of


@pytest.mark.parametrize(
    "text",
    [
        '{"ssn": "078-05-1120"}',
        "```json\n{'SSN': '078-05-1120',}\n```",
        "{ssn: 078-05-1120, note: 1}",
        '{"ssn": 078 05 1120}',
        '{"ssn": "078-05-1120',
        '{"a": [{"b": {"ssn": ["078-05-1120"]}}]}',
        '{"ssn": {"area": "078-05", "serial": "1120"}}',
        '"{\\"ssn\\": \\"078-05-1120\\"}"',
        '{"ssn": "078-05-1120", "ssn": "1120-05-078"}',
        '{"ssn":\n  "078-05-1120"}',
        '{"ssn": "it is "078-05-1120" I think"}',
        "{“ssn”：“078-05-1120”}",
        "<ssn>078-05-1120</ssn>",
        "**SSN**: 078-05-1120",
        '{"\\u0073sn": "078-05-1120"}',
        {"ssn": "078-05-1120"},
    ],
)
def test_a_value_is_hidden_however_the_output_writes_it(text):
    failure = output(text, schema=STRICT, prompt=[{"role": "user", "content": "See 078 05 1120."}])

    assert "1120" in masked(failure)
    assert "1120" not in masked(failure, "ssn")


@pytest.mark.parametrize(
    "fields",
    [
        {"context": {"Card-Number": CARD}, "prompt": "with 4111111111111234"},
        {"meta": {"cardNumber": CARD}, "id": "pay-4111111111111234"},
        {"card_number": CARD},
        {"prompt": f"Card number: {CARD}\nTotal: 5"},
        {"errors": [{"loc": ["card_number"], "msg": f"{CARD} is odd", "input": CARD}]},
        {"history": [{"model_response": f'{{"card_number": "{CARD}"}}', "error_message": CARD}]},
        {"output": '{"card_number": "4111 111', "prompt": f"paid with {CARD}"},
        {"output": '{"card_number": "4111 1111 1', "prompt": f"paid with {CARD}"},
    ],
)
def test_a_value_is_hidden_wherever_it_stands(fields):
    assert "1234" not in masked({**output("{}"), **fields}, "card_number")


NAMED = {"properties": {"patient_name": {"type": "string"}, "dose": {"type": "number"}}}
NAMED["required"] = ["patient_name", "dose", "unit"]


@pytest.mark.parametrize(
    "failure",
    [
        output('{"patient_name": "Vance", "Ramona", "dose": 5', schema=NAMED),
        output('{"patient": "Ramona", "dose": "for Ramona"}', schema=NAMED),
        output("| patient_name | dose |\n|---|---|\n| Ramona Vance | 5 |", schema=NAMED),
        output("patient_name:\n  - Vance\n  - Ramona\ndose: 5", schema=NAMED),
        output("{}", schema=NAMED, prompt="Mrs Ramona Vance takes 5 mg."),
        output("{}", schema={**NAMED, "description": "For Ramona"}),
        output("{}", schema=NAMED, errors=["no Ramona here"], meta={"Ramona": 1}, later="Ramona"),
        output("{}", {"second_response": "Ramona", "raw_response": "Ramona"}, schema=NAMED),
        output("{}", {"restart": {"by": "bo", "note": "it is Ramona"}}, schema=NAMED),
        call(error_message="GET /p?n=Ramona%20Vance", status=403, intent="find Ramona"),
        call(arguments={"url": "/p?n=Ramona%20Vance"}, status=403, partial_results=["Ramona"]),
        call(arguments="Ramona", status=403),
        b'{"output": "Ramona',
        b'{"category": "Ramona", "model": "Ramona"}',
    ],
)
def test_free_text_is_withheld_however_it_spells_a_value(failure):
    options = {"headers": [("who", "Ramona")], "key": b"Ramona", "budget": 0}
    record = held(failure, mask=["patient_name"], **options)

    assert "ramona" not in shown_to_anyone(record).lower()
    assert "Ramona" not in dumps([editable(record), draft_of(record).shown]).decode()
    assert "Ramona" in shown_to_anyone(held(failure, **options))


@pytest.mark.parametrize(
    "fields",
    [
        {"errors": ["GET /p?name=Ren%C3%A9e%20Ramona%2C%20Vance failed"]},
        {"prompt": "Vance, Ramona takes 5 mg"},
        {"output": "{}", "prompt": "Patient name: Vance, Ramona\nDose: 5"},
        {"output": "{}", "prompt": 'patient_name,ward\n"Vance, Ramona",North'},
        {"output": "{}", "prompt": "| Ward | Patient name |\n|---|---|\n| 3 | Ramona Vance |"},
        {"output": "{}", "prompt": "| Patient name | Ramona Vance |"},
        {"output": "patient_name: |\n  Ramona Vance\ndose: 5"},
        {"errors": ["Bad [type=x, input_value='Renée Ra...ona Vance', input_type=str]"]},
        {
            "output": "{}",
            "prompt": "for Ramona Vance",
            "schema": {
                "properties": {"patient_name": {"const": "Ramona Vance"}},
                "required": ["a"],
            },
        },
    ],
)
def test_known_values_stay_hidden_from_an_operator_who_asks(fields):
    failure = output({"patient_name": "Renée Ramona Vance"}, schema=NAMED) | fields
    shown = masked(failure, "patient_name").lower()

    assert not [part for part in ("ramona", "vance", "ren%c3", "renée") if part in shown]


@pytest.mark.parametrize(
    "text",
    [
        '{"patient_name": "Li Wu", "drug": "Amoxicillin", "dose": 731, "urgent": true}',
        '{"drug": "Amoxicillin", "dose": 731, "urgent": true}',
        '{"urgent": true, "drug": "Amoxicillin", "dose": 731, "patient_name": "Li',
    ],
    ids=["whole", "missing", "cut off"],
)
def test_every_value_is_withheld_until_an_operator_asks(text):
    schema = {**NAMED, "properties": {**NAMED["properties"], "drug": {}, "urgent": {}}}
    record = held(output(text, schema=schema), mask=["patient_name"])
    offered = draft_of(record).shown

    assert [offered[name] for name in ("drug", "dose", "urgent")] == [
        f"[withheld /{name}]" for name in ("drug", "dose", "urgent")
    ]
    assert not [word for word in ("amoxicillin", "731") if word in shown_to_anyone(record).lower()]
    assert revealed(record).shown["salvage"]["drug"] == "Amoxicillin"
    assert draft_of(revealed(record)).shown["dose"] == 731
    assert record.shown["decision"]["rationale"].endswith("The details are withheld.")


@pytest.mark.parametrize(
    ("name", "value", "elsewhere"),
    [
        ("patient", "Li Wu", "Wu, Li"),
        ("patient", "li wu", "WU LI"),
        ("patient", "Renée Dubois", "DUBOIS Renee"),
        ("रोगी_का_नाम", "सुनीता शर्मा", "शर्मा, सुनीता"),
        ("姓名", "王伟", "患者王伟来了"),
        ("born", "1961-03-12", "12/03/1961"),
    ],
)
@pytest.mark.parametrize("escaped", [False, True])
def test_a_named_field_stays_hidden_in_any_script_and_order(name, value, elsewhere, escaped):
    text = json.dumps({name: value, "payer": elsewhere, "dose": 5}, ensure_ascii=escaped)
    failure = output(text[:-1], schema={"required": ["unit"]}, prompt=f"For {elsewhere}. Twice.")
    shown = revealed(held(failure, mask=[name], budget=0)).shown["failure"]

    assert shown["prompt"] == "For [masked]. Twice."
    assert json.loads(shown["output"] + "}") == {name: "[masked]", "payer": "[masked]", "dose": 5}


PARTY = {"type": "object", "properties": {"iban": {"type": "string"}}}
TRANSFER = {"title": "transfer", "properties": {"payer": PARTY, "payee": PARTY}, "required": ["n"]}


@pytest.mark.parametrize("mask", ["payee.iban", "/payee/iban", "$.Payee.IBAN", "payee[*].iban"])
@pytest.mark.parametrize("end", ["}}", ""])
def test_a_mask_may_be_a_path(mask, end):
    text = '{"payer": {"iban": "FR763000"}, "payee": {"iban": "DE893704"' + end
    failure = output(text, schema=TRANSFER, prompt="Payer IBAN: FR76 3000\nPayee IBAN: DE89 3704")
    record = revealed(held(failure, mask=[mask], budget=0))

    assert "3704" not in everything(record) + dumps(draft_of(record).shown).decode()
    assert record.shown["failure"]["prompt"] == "Payer IBAN: FR76 3000\nPayee IBAN: [masked]"


def test_a_schemas_mask_adds_to_the_global_one():
    failure = output({"ssn": "078-05-1120", "payee": {"iban": "DE893704"}}, schema=TRANSFER)
    shown = everything(held(failure, mask=["ssn"], schemas={"transfer": {"mask": ["iban"]}}))

    assert "1120" not in shown and "3704" not in shown
    assert held(failure, mask=["ssn"], schemas={"transfer": {"mask": []}}).mask


@pytest.mark.parametrize("mask", ["", " ", "/", "*", "$", "card_*", "a.#"])
def test_a_mask_that_names_nothing_is_an_error(mask):
    with pytest.raises(ValueError, match="can match no field"):
        Policy(mask=[mask])


@pytest.mark.parametrize("mask", ["ibann", "iban.payee", "n.iban"])
def test_a_mask_that_its_schema_cannot_match_is_an_error(tmp_path, mask):
    whole = TRANSFER | {"properties": TRANSFER["properties"] | {"n": {"type": "number"}}}
    (tmp_path / "Transfer@1.json").write_bytes(dumps(whole))

    def opened(*masks):
        policy = Policy(mask=["ssn"], schemas={"transfer": {"mask": masks}})
        return open_catalogue(Settings(schemas=tmp_path, policy=policy))

    opened("IBAN", "payee.iban", "/payer", "meta.email")
    with pytest.raises(MendgateError, match=f'"{mask}" matches no field of the schema "Transfer"'):
        opened(mask)


def test_an_image_is_hidden_since_no_search_sees_into_it():
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "iVBO" * 30}}
    failure = {**PRIVATE, "prompt": [{"role": "user", "content": [image]}]}

    assert "iVBO" not in masked(failure, "card_number")


def test_a_calls_arguments_are_hidden_in_its_errors():
    failure = call(
        arguments={"name": "Zoë O'Neil"}, error_message="no Zo\\u00eb O'NEIL", status=403
    )

    assert "neil" not in masked(failure, "name").lower()


def test_a_long_value_is_hidden_where_a_message_cuts_it_short():
    failure = output({"ssn": "confidential words " * 30, "total": 1}, schema=STRICT)

    assert "confidential" not in masked(failure, "ssn")


def test_a_record_that_cannot_be_read_takes_every_mask_of_the_policy():
    raw = b'\xff{"output": "{\\"ssn\\": \\"078-05-1120\\"'
    shown = held(raw, [("note", b"078051120")], b"078051120", tools={"x": {"mask": ["ssn"]}}).shown

    assert "1120" not in dumps(shown).decode()
    assert "raw_base64" not in shown
    assert "raw_base64" in held(raw).shown


def mask_of(value):
    return revealed(held(output(value), mask=list(value))).mask


def test_a_choice_cannot_be_told_from_what_is_left():
    mask = mask_of({"plan": "gold", "smoker": True})

    assert mask.text('wanted one of "gold", "iron"') == "wanted one of [masked]"
    assert mask.text("from true to false") == "from [masked] to [masked]"


def test_the_rest_is_readable_for_an_operator_who_asks():
    assert mask_of({"age": 7}).text("7 of 17, page: 3") == "[masked] of 17, page: 3"
    assert revealed(held(PRIVATE, mask=["card_number"])).shown["failure"]["prompt"] == (
        "Extract the payment. It was made with [masked] in Lyon."
    )


def test_a_mask_named_like_a_field_of_the_record_leaves_its_shape_alone():
    names = ["decision", "failure", "errors", "message", "path", "value", "id", "history", "output"]

    whole = held(DRIFTED).shown
    for entry in whole["supplied"]:
        for name in ("place", "labelled_place"):
            entry["evidence"].pop(name, None)

    assert revealed(held(DRIFTED, mask=names)).shown == whole


@settings(max_examples=60)
@given(st.text(max_size=20), st.text(max_size=20), st.booleans())
def test_any_value_is_hidden_whole(before, after, cut):
    written = dumps({"pin": f"{before}xq7zk9{after}", "n": 1}).decode()

    assert "xq7zk9" not in masked(output(written[:-9] if cut else written), "pin")


def test_a_schema_id_that_the_registry_lacks_gets_every_schemas_mask():
    failure = output(PRIVATE["output"], schema_ref="id:42")

    assert CARD not in everything(held(failure, schemas={"payment": {"mask": ["card_number"]}}))


@pytest.mark.parametrize(
    "fields",
    [
        {"output": '{"iban": "DE893704"}'},
        {"output": '{"beneficiary": {"IBAN #": "DE893704"}}'},
        {"output": '{"payee": "DE893704"}', "prompt": "IBAN DE893704"},
    ],
)
def test_a_path_that_the_answer_has_lost_is_masked_by_its_last_name(fields):
    record = revealed(held(output(schema=TRANSFER) | fields, mask=["payee.iban"], budget=0))
    assert "3704" not in everything(record)


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "array", "items": {"$ref": "#/$defs/P"}},
        {"anyOf": [{"$ref": "#/$defs/P"}, {"type": "null"}]},
        {"$ref": "#/$defs/P"},
    ],
    ids=["list", "optional", "reference"],
)
def test_a_schema_keeps_its_policy_inside_a_list_or_a_union(schema):
    failure = PRIVATE | {"schema": schema | {"$defs": {"P": PRIVATE["schema"]}}}
    terms = {"payment": {"mask": ["card_number"], "budget": 0}}
    assert CARD not in everything(held(failure, schemas=terms))


def test_a_misspelt_schema_gets_every_schemas_mask():
    failure = output(PRIVATE["output"], schema_ref="paymnet")
    assert CARD not in everything(held(failure, schemas={"payment": {"mask": ["card_number"]}}))


def test_the_audit_entry_of_a_misspelt_schema_gets_every_schemas_mask():
    entry = result_of(output(PRIVATE["output"], schema_ref="paymnet"))
    policy = Policy(schemas={"payment": {"mask": ["card_number"]}})
    assert list(known_in(entry, policy)[1].mask) == ["card_number"]
