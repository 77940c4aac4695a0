"""What each action writes, without Kafka."""

import json
from decimal import Decimal
from pathlib import Path

import jsonschema_rs
import pytest

from mendgate.catalogue.folder import FolderCatalogue
from mendgate.errors import MendgateError
from mendgate.operations.actions.drafts import HOLE, Draft, RefusedError
from mendgate.operations.actions.request import ActionRequest
from mendgate.operations.actions.restarts import editable
from mendgate.operations.actions.typed import read_edit, with_setting
from mendgate.repairers.due import read_due
from tests.operations.samples import (
    DRIFTED,
    GONE_CALL,
    HELD_CALL,
    INCOMPLETE,
    NO_LIMITS,
    SPENT,
    TIMED_OUT,
    UNKNOWN,
    held,
    plan,
)
from tests.support.records import (
    BAD_ENUM,
    GOOD,
    INVOICE,
    NOW,
    VALUE,
    call,
    exact,
    outcome,
    output,
    result_of,
)

SCHEMAS = Path(__file__).parents[2] / "schemas"
RESOLUTION = (
    b'{"version":1,"id":"f-1","topic":"human-review","partition":1,"offset":7,'
    b'"held_at":"2027-01-15T08:00:00.000Z","reason_code":"SEMANTIC_DRIFT","action":"reject",'
    b'"sent_to":null,"by":"ada","time":"2027-01-15T08:01:00.000Z","note":"wrong","receipt":"r1",'
    b'"identity":{"names":["95442107bfc6742efd384631778d7338"],"restarts":0,"length":1}}'
)


def sent(planned):
    return exact(planned.output.value)


def decided_again(planned, **policy):
    return result_of(planned.output.value, planned.output.headers, **policy)


def draft_of(record):
    return Draft(record, FolderCatalogue(None))


def test_a_resolution_keeps_its_wire_format():
    audit, state = plan(held({**DRIFTED, "id": "f-1"}), "reject", note="wrong").records

    assert (state.topic, state.partition, state.value) == ("repair-state", 0, RESOLUTION)
    assert state.key == b"human-review-1-7@2027-01-15T08:00:00.000Z"
    assert state.headers == [("mendgate-id", b"f-1")]
    entry = exact(audit.value)
    assert (entry["rule"], entry["route"]) == ("person", "human-review")
    assert entry["source"] == {"topic": "human-review", "partition": 1, "offset": 7}
    assert entry["resolution"] == exact(RESOLUTION)


@pytest.mark.parametrize(
    ("failure", "action", "request_"),
    [
        (DRIFTED, "approve", {}),
        (INCOMPLETE, "approve", {}),
        (INCOMPLETE, "edit", {"edited": VALUE}),
        (HELD_CALL, "approve", {}),
        (TIMED_OUT, "edit", {"edited": {"paid": True}, "as_result": True}),
        (TIMED_OUT, "retry", {"checked": True}),
        (b"\xff", "discard", {}),
    ],
)
def test_what_is_written_fits_the_published_schemas(failure, action, request_):
    *outputs, audit, _ = plan(held(failure), action, **request_).records
    kinds = [("failure" if r.topic == "repair" else "result", r) for r in outputs]

    for kind, record in [*kinds, ("audit", audit)]:
        schema = json.loads((SCHEMAS / f"{kind}.schema.json").read_text())
        jsonschema_rs.validate(schema, json.loads(record.value))


def test_approving_publishes_the_proposal_with_its_key_headers_and_person():
    planned = plan(held(DRIFTED, [("tenant", b"\xff"), ("tenant", None)], b"\x00k"), "approve")
    result = sent(planned)

    assert (planned.output.topic, planned.output.key) == ("repaired", b"\x00k")
    assert planned.output.headers[:2] == [("tenant", b"\xff"), ("tenant", None)]
    assert dict(planned.output.headers)["mendgate-decision"] == b"ACCEPT"
    assert result["value"] == {**VALUE, "total": Decimal("481.65")}
    assert result["resolution"]["by"] == "ada"
    assert not {"proposal", "salvage"} & result.keys()


def test_with_no_proposal_the_salvage_goes_to_its_own_topic_unless_the_policy_forbids():
    result = sent(plan(held(INCOMPLETE), "approve"))

    assert (result["route"], "value" in result) == ("partial-salvage", False)
    assert result["salvage"] == {"invoice_id": "A-7", "currency": "EUR"}
    with pytest.raises(RefusedError, match="never allows a part"):
        plan(held(INCOMPLETE, partial_allowed="never"), "approve")


def test_a_proposal_is_checked_against_the_schema_as_it_is_today(tmp_path):
    (tmp_path / "invoice.json").write_text(json.dumps(INVOICE))
    failure = {**DRIFTED, "schema": None, "schema_ref": "invoice"}
    record = held(failure, catalogue=FolderCatalogue(tmp_path))
    (tmp_path / "invoice.json").write_text(json.dumps({**INVOICE, "required": ["vat"]}))

    with pytest.raises(RefusedError, match=r"Today the proposal does not pass.*/vat"):
        plan(record, "approve", folder=tmp_path)
    with pytest.raises(RefusedError, match="--schemas"):
        plan(record, "approve")


def test_a_released_call_is_charged_once_and_a_repairer_can_take_it():
    record = held(HELD_CALL)
    planned = plan(record, "approve")

    assert (record.result["attempts"], planned.output.topic) == (0, "repair-retry")
    assert dict(planned.output.headers)["mendgate-attempts"] == b"1"
    assert read_due(planned.output.value).failure.attempts == 1


def test_a_held_fallback_is_released_and_an_escalated_or_expired_call_is_not():
    other = [{"tool": "archive"}]
    fallback = call(risk="HIGH", idempotent=True, attempts=3, alternatives=other)

    assert plan(held(fallback), "approve").output.topic == "tool-fallback"
    with pytest.raises(RefusedError, match="No decision waits"):
        plan(held(TIMED_OUT), "approve")
    with pytest.raises(RefusedError, match="expired"):
        plan(held({**HELD_CALL, "expires_at": NOW + 30}), "approve")


def test_an_edit_marks_only_the_persons_values_and_keeps_every_digit():
    typed = read_edit(GOOD.replace("418.65", "418.650000000000000000010"))
    planned = plan(held(DRIFTED), "edit", edited=typed)

    assert b'"total":418.650000000000000000010}' in planned.output.value
    assert [(s["path"], s["source"], s.get("by")) for s in sent(planned)["supplied"]] == [
        ("/currency", "attempt", None),
        ("/total", "person", "ada"),
    ]
    assert sent(planned)["edits"][-1]["before"] == "481.65"


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        (BAD_ENUM, "/currency"),
        (GOOD.replace("418.65", '"418.65"'), "/total"),
        (GOOD.replace("A-7", HOLE), "/invoice_id: is not filled in"),
        (GOOD[:-1] + ",}", "not JSON"),
        (GOOD[:-1] + ', "total": 1}', "not JSON"),
        ("[" * 100 + "]" * 100, "nested"),
        pytest.param('{"' + "k" * 2001 + '": 1}', "A key is longer", id="long key"),
    ],
)
def test_an_edit_that_does_not_pass_is_refused(typed, message):
    with pytest.raises(RefusedError, match=message):
        plan(held(INCOMPLETE), "edit", edited=read_edit(typed))


def test_the_editor_offers_a_hole_for_what_is_missing_or_was_cut_short():
    schema = {"properties": {"doses": {"type": "array"}}, "required": ["doses"]}

    assert draft_of(held(INCOMPLETE)).shown["total"] == HOLE
    for text in ('{"doses": [1, 2, 3', '{"doses": [1, 2, '):
        cut = held(output(text, schema=schema, finish_reason="length"))
        assert draft_of(cut).shown == {"doses": [1, 2, HOLE]}


def test_a_setting_changes_one_place():
    value = {"a": [{"b": 1}]}

    assert with_setting(value, "/a/0/b=1.50") == {"a": [{"b": Decimal("1.50")}]}
    assert with_setting(value, "c=x=y") == {"a": [{"b": 1}], "c": "x=y"}
    for wrong in ("/a/1/b=1", "/a/-1=1", "/a/0/b/c=1", "a"):
        with pytest.raises(RefusedError):
            with_setting(value, wrong)


def test_an_edit_adds_only_a_field_that_the_schema_names_unless_that_is_meant():
    line = {"properties": {"amount": {}, "tags": {"additionalProperties": {"type": "string"}}}}
    schema = {"properties": {"lines": {"items": line}}, "required": ["n"]}
    record = held(output({"lines": [{"own": 1, "tags": {"a": "b"}}]}, schema=schema))
    fine = {"lines": [{"amount": 1, "tags": {"any": "x"}}, {"own": 2}], "n": 1}
    misspelt = {"lines": [{"amuont": 1}], "n": 1}

    assert sent(plan(record, "edit", edited=fine))["value"] == fine
    with pytest.raises(RefusedError, match=r'no field "amuont" in /lines/0.*"amount"'):
        plan(record, "edit", edited=misspelt)
    assert sent(plan(record, "edit", edited=misspelt, new_fields=True))["value"] == misspelt


@pytest.mark.parametrize(
    ("failure", "action", "edited", "message"),
    [
        (HELD_CALL, "edit", None, "must be a JSON object"),
        (HELD_CALL, "edit", "late", "must be a JSON object"),
        (HELD_CALL, "edit", {"qeury": "late"}, 'no field "qeury".*"query"'),
        (GONE_CALL, "redrive", {**GONE_CALL, "arguments": None}, "must be a JSON object"),
        (SPENT, "redrive", {**SPENT, "output": None}, "null"),
        (UNKNOWN, "redrive", {**UNKNOWN, "promt": "x"}, 'no field "promt".*"prompt"'),
    ],
)
def test_an_edit_that_would_not_do_what_it_seems_to_is_refused(failure, action, edited, message):
    with pytest.raises(RefusedError, match=message):
        plan(held(failure), action, edited=edited)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        (" \n", "The edit is empty"),
        ('{\n"a": 1,\n}', "line 3, the comma before the closing bracket must go"),
        ('{\n"a": "b\n}', "line 2, a text lacks its closing double quote"),
        ('{"a": “b”}', "line 1, a value must be text in straight double quotes"),
        ('{"a": 1,50}', "a number may have no comma"),
        ('{"a": 1', "a closing bracket or a value is missing"),
    ],
)
def test_a_syntax_error_is_told_in_plain_words(typed, message):
    with pytest.raises(RefusedError, match=message):
        read_edit(typed)


@pytest.mark.parametrize(
    ("failure", "routes", "action", "request_"),
    [
        (TIMED_OUT, {}, "retry", {}),
        (TIMED_OUT, {}, "edit", {"edited": {"query": "early"}}),
        (TIMED_OUT, {"OUTCOME_UNKNOWN": "dead-letter"}, "redrive", {}),
        ({**TIMED_OUT, "parameters": {"type": 7}}, {}, "redrive", {}),
        ({**TIMED_OUT, "kind": "tool"}, {}, "redrive", {"edited": TIMED_OUT}),
    ],
)
def test_every_way_to_repeat_a_call_of_unknown_outcome_needs_a_check(
    failure, routes, action, request_
):
    record = held(failure, routes=routes)

    with pytest.raises(RefusedError, match="I checked"):
        plan(record, action, **request_)
    assert plan(record, action, checked=True, **request_).resolution["checked"] is True


def test_a_call_that_was_refused_or_is_idempotent_needs_no_check():
    for failure in (HELD_CALL, {**TIMED_OUT, "idempotent": True, "attempts": 3}):
        assert "checked" not in plan(held(failure), "retry").resolution


@pytest.mark.parametrize(
    ("failure", "action"), [(HELD_CALL, "retry"), (GONE_CALL, "redrive"), (DRIFTED, "retry")]
)
def test_what_has_expired_is_not_retried(failure, action):
    with pytest.raises(RefusedError, match="expired"):
        plan(held({**failure, "expires_at": NOW + 30}), action)


@pytest.mark.parametrize("name", ["علی\u200cرضا", "山田\u3000太郎", "דנה\u200f"])
def test_a_name_may_have_the_joiners_and_spaces_of_its_script(name):
    assert ActionRequest("reject", name).by == name
    for unprintable in ("\u200c", f"{name}\n", f"\u202e{name}"):
        with pytest.raises(MendgateError, match="name"):
            ActionRequest("reject", unprintable)


def test_a_calls_edited_arguments_are_checked_and_are_what_it_is_called_with():
    parameters = {"properties": {"query": {"type": "string"}}}
    record = held({**TIMED_OUT, "parameters": parameters})
    result = decided_again(plan(record, "edit", edited={"query": "early"}, checked=True))

    assert (result["route"], result["arguments"]) == ("repair-retry", {"query": "early"})
    with pytest.raises(RefusedError, match="/query"):
        plan(record, "edit", edited={"query": []})


@pytest.mark.parametrize(
    ("failure", "action"), [(SPENT, "redrive"), (DRIFTED, "retry"), (TIMED_OUT, "retry")]
)
def test_a_restart_earns_a_real_attempt_with_a_fresh_budget(failure, action):
    result = decided_again(plan(held(failure, {"mendgate-budget": "1"}), action, checked=True))

    assert (result["route"], result["attempts"], result["budget"]) == ("repair-retry", 1, 3)
    assert result["failure"]["history"][-1]["restart"]["by"] == "ada"


def test_restarts_are_capped():
    restarted = {**UNKNOWN, "history": [{"restart": {"by": "bo"}}] * 2}

    assert plan(held(restarted, max_restarts=3), "redrive").output.topic == "repair"
    with pytest.raises(RefusedError, match="max_restarts"):
        plan(held(restarted, max_restarts=2), "redrive")
    with pytest.raises(RefusedError, match="max_restarts"):
        plan(held(b"junk", max_restarts=2), "redrive", redrives=2)


@pytest.mark.parametrize("value", [None, b"", b"\xff\x00", b"[1]"])
def test_what_is_no_failure_is_redriven_byte_for_byte(value):
    back = plan(held(value, [("x", None), ("x", b"\xfe")]), "redrive").output

    assert (back.value, back.headers[:2]) == (value, [("x", None), ("x", b"\xfe")])
    assert "mendgate-intact" not in dict(back.headers)


def test_a_corrected_output_goes_in_the_restart_and_is_marked_as_the_persons():
    record = held({**SPENT, "history": [{"restart": {"by": "bo"}}]})
    corrected = {**editable(record), "output": GOOD, "history": [], "id": "other"}
    result = decided_again(plan(record, "redrive", edited=corrected))

    assert (result["value"], result["id"]) == (VALUE, record.result["id"])
    assert result["supplied"] == [{"path": "/currency", "source": "person", "by": "ada"}]
    assert (result["failure"]["output"], len(result["failure"]["history"])) == (BAD_ENUM, 2)


def test_a_malformed_record_can_be_corrected_only_into_a_failure():
    record = held({"output": GOOD})
    result = decided_again(plan(record, "redrive", edited={**editable(record), "schema": INVOICE}))

    assert outcome(result) == ("repaired", "VALID")
    with pytest.raises(RefusedError, match="edited record is no failure"):
        plan(record, "redrive", edited=editable(record))


def test_actions_keep_payloads_off_the_topics_that_the_policy_names():
    record = held(DRIFTED, payload_in_audit=False, failure_in_repaired=False)
    result, audit, state = plan(record, "edit", edited=VALUE).records

    assert (exact(result.value)["failure"], exact(result.value)["value"]) == (None, VALUE)
    assert b"Extract" not in result.value
    assert not any(word in audit.value + state.value for word in (b"A-7", b"418.65", b"481.65"))
    assert exact(audit.value)["resolution"]["by"] == "ada"


def test_a_result_that_its_topic_would_not_take_is_refused():
    with pytest.raises(RefusedError, match=r"max\.message\.bytes"):
        plan(held(DRIFTED), "approve", limits=NO_LIMITS | {"repaired": 500})


def test_an_action_needs_a_name_and_the_right_queue():
    with pytest.raises(MendgateError, match="name"):
        ActionRequest("reject", " ")
    with pytest.raises(RefusedError, match="redrive or discard"):
        plan(held(UNKNOWN), "approve")
