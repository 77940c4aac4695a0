"""Where two readings differ, nothing is sent until a person has chosen."""

import json
from decimal import Decimal

import pytest

from mendgate.operations.actions.approvals import undecided
from mendgate.operations.actions.drafts import HOLE, RefusedError
from tests.console.documents import BILL, CHAT, KNOWN, disputed
from tests.console.test_answers import answer, offer
from tests.operations.samples import DRIFTED, held, hold, plan
from tests.support.records import exact, output

FIRST = KNOWN | {"total": Decimal("3746.25")}
ANSWER = json.dumps(KNOWN | {"total": 3746.25})
UNREAD = output(
    json.dumps(KNOWN), {"model_response": ANSWER, "second_response": "{}"}, schema=BILL, prompt=CHAT
)
NAMES = {"type": "object", "properties": {"names": {"type": "array"}}, "required": ["names"]}
ENDED = output(
    '{"names": ["Ada", "B',
    {
        "model_response": '{"names": ["Ada", "Bo"]}',
        "second_response": '{"names": ["Ada", "Bo", "Cy"]}',
    },
    schema=NAMES,
    prompt="The names are Ada, Bo and Cy.",
)


@pytest.mark.parametrize("policy", [{}, {"mask": ["total", "names"]}])
@pytest.mark.parametrize("failure", [disputed("bill"), UNREAD, ENDED])
def test_neither_bulk_approval_nor_an_untouched_draft_sends_the_first_reading(failure, policy):
    record = held(failure, **policy)

    with pytest.raises(RefusedError, match=r"Two readings differ at /(total|names)"):
        plan(record, "approve")
    with pytest.raises(RefusedError, match="is not filled in"):
        plan(record, "edit", edited=undecided(record, offer(record).value))


@pytest.mark.parametrize("failure", [disputed("bill"), UNREAD, ENDED])
def test_the_console_form_has_none_chosen(failure):
    assert answer(held(failure)) == ["Choose or give a value."]


@pytest.mark.parametrize("policy", [{}, {"mask": ["total"]}])
def test_an_edit_of_another_field_does_not_send_a_value_that_drifted(policy):
    record = held(DRIFTED, **policy)
    assert undecided(record, offer(record).value)["total"] == HOLE


def test_a_disputed_list_keeps_its_items_in_the_draft():
    record = held(ENDED)
    assert undecided(record, offer(record).value) == {"names": ["Ada", "Bo", HOLE]}


@pytest.mark.parametrize(("action", "how"), [("approve", {"chosen": True}), ("edit", {})])
def test_a_person_may_choose_the_first_reading(action, how):
    sent = plan(held(disputed("bill")), action, edited=FIRST, **how).output
    assert exact(sent.value)["value"] == FIRST


@pytest.mark.parametrize(
    ("via", "add"),
    [
        ("command", "give --new-fields.$"),
        ("console", 'tick "Add new fields".$'),
        ("code", "pass new_fields=True.$"),
    ],
)
def test_a_refusal_names_the_way_on_from_where_the_person_is(via, add):
    with pytest.raises(RefusedError, match=add):
        plan(held(disputed("bill")), "edit", edited=FIRST | {"totl": 1}, via=via)


@pytest.mark.slow
def test_the_commands_settle_a_disputed_value_only_by_itself(stack):
    hold(stack.apply(), disputed("bill"), disputed("first"))

    assert "Two readings" in stack.command("review", "approve", "--yes", status=1).stderr
    stack.command("review", "edit", "bill", "--set", "/currency=EUR", status=1)
    assert stack.read("repaired") == []
    stack.command("review", "edit", "bill", "--set", "/total=5359.50")
    assert [record.json["value"]["total"] for record in stack.read("repaired")] == [5359.5]
    stack.command("review", "approve", "first")
    assert {record.json["value"]["total"] for record in stack.read("repaired")} == {5359.5, 3746.25}
