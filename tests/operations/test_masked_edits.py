"""An edit gets a masked value back, and never writes its mask."""

import pytest

from mendgate.catalogue.folder import FolderCatalogue
from mendgate.operations.actions.drafts import Draft, RefusedError
from mendgate.operations.actions.restarts import editable
from mendgate.values.exact import dumps
from tests.operations.masks import STRICT, draft_of, revealed, shown_to_anyone
from tests.operations.samples import CARD, PRIVATE, held, plan
from tests.support.records import exact, output


def test_an_edit_puts_the_real_values_back_and_does_not_call_them_the_persons():
    record = held(PRIVATE, mask=["card_number"])
    shown = draft_of(record).shown
    result = exact(plan(record, "edit", edited={**shown, "total": 5}).output.value)

    assert "1234" not in dumps(shown).decode()
    assert result["value"] == {
        "payer": {"card_number": CARD},
        "memo": f"paid by {CARD} today",
        "total": 5,
    }
    assert [entry["path"] for entry in result["supplied"]] == ["/total"]


def test_a_masked_value_stays_with_its_item_when_another_is_removed():
    people = [{"name": "A", "ssn": "1111-22"}, {"name": "B", "ssn": "3333-44"}]
    schema = {"required": ["people", "n"]}
    draft = draft_of(held(output({"people": people}, schema=schema), mask=["ssn"]))

    assert draft.checked({"people": draft.shown["people"][1:], "n": 1})["people"] == people[1:]


@pytest.mark.parametrize(
    "change",
    [
        {"memo": "[masked]"},
        {"memo": "[masked /payer/card_number]"},
        {"memo": "paid by [masked /memo] yesterday"},
        {"memo": "[withheld]"},
        {"payer": {"card_number": "[MASKED]"}},
        {"[masked]": 1},
    ],
)
def test_a_mask_that_was_moved_or_changed_is_refused(change):
    record = held(PRIVATE, mask=["card_number"])

    with pytest.raises(RefusedError, match="holds a mask"):
        plan(record, "edit", edited={**draft_of(record).shown, "total": 5, **change})


def test_the_editors_errors_do_not_quote_a_masked_value():
    draft = draft_of(held(output({"ssn": "078-05-1120"}, schema=STRICT), mask=["ssn"]))

    with pytest.raises(RefusedError, match="/ssn") as refusal:
        draft.checked({**draft.shown, "total": 1})
    assert "1120" not in f"{refusal.value}{refusal.value.errors}"


def test_a_corrected_record_gets_its_real_fields_back_or_is_refused():
    record = held({**PRIVATE, "schema": None, "schema_ref": "typo"}, mask=["card_number"])
    shown = editable(revealed(record))
    back = exact(plan(record, "redrive", edited={**shown, "schema_ref": "pay"}).output.value)

    assert (back["output"], back["prompt"]) == (PRIVATE["output"], PRIVATE["prompt"])
    assert "masked" not in dumps(back).decode()
    withheld = {**editable(record), "schema_ref": "pay"}
    assert exact(plan(record, "redrive", edited=withheld).output.value) == back
    with pytest.raises(RefusedError, match='"output" was changed'):
        plan(record, "redrive", edited={**shown, "output": shown["output"] + " "})


DOSES = {"type": "object", "additionalProperties": {"type": "number"}}
CHART = {"title": "chart", "required": ["patient", "dose"]}
CHART["properties"] = {"patient": {}, "dose": {"type": "number"}, "by": DOSES}


@pytest.mark.parametrize("in_catalogue", [False, True])
@pytest.mark.parametrize(
    ("text", "more"),
    [
        ({"ramona": 5, "dose": 5}, {}),
        ({"patient": "Al", "by": {"ramona": 1}}, {}),
        ({"ramona": 5, "dose": 5}, {"additionalProperties": False}),
        ({"patient": "Al", "ramona": 5}, {"additionalProperties": False}),
        ({"patient": "Ramona Vance", "dose_of_ramona": 5}, {}),
        ({"dose": 5, "by": {"ramona": "much"}}, {}),
        ({"dose": 5, "by": {"ramona": "1"}}, {}),
        ('{"dose": 5, "ramona": [1, 2,', {}),
        ({"patient": {"ramona": "1"}}, {"properties": {"patient": DOSES}}),
    ],
)
def test_a_key_that_is_no_known_fields_name_is_withheld(tmp_path, text, more, in_catalogue):
    (tmp_path / "chart.json").write_bytes(dumps(CHART | more))
    catalogue = FolderCatalogue(tmp_path)
    named = {"schema": None, "schema_ref": "chart"} if in_catalogue else {"schema": CHART | more}
    record = held(output(text) | named, catalogue=catalogue, mask=["patient"], budget=0)
    shown, draft = shown_to_anyone(record), Draft(record, catalogue)

    with pytest.raises(RefusedError) as refusal:
        draft.checked(draft.shown)
    assert "ramona" not in f"{shown}{draft.shown}{refusal.value}{refusal.value.errors}".lower()
    assert "dose" in draft.shown
    assert "/dose" in shown or "/patient" in shown


def test_a_withheld_key_can_be_kept_or_removed_in_an_edit_and_seen_on_request():
    record = held(output({"patient": "Al", "ramona": 5}, schema=CHART), mask=["patient"])
    draft = draft_of(record)
    edit = draft.shown | {"dose": 1}

    assert record.shown["salvage"] == {"patient": "[masked]", "[withheld]": "[withheld]"}
    assert revealed(record).shown["salvage"]["ramona"] == 5
    assert draft.checked(edit) == {"patient": "Al", "ramona": 5, "dose": 1}
    with pytest.raises(RefusedError, match="holds a mask"):
        draft.checked(edit | {"[withheld /#2]": 6})
    del edit["[withheld /#2]"]
    assert draft.checked(edit) == {"patient": "Al", "dose": 1}
