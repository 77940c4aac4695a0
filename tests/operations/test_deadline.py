"""A validator that never returns holds up no operator's command, and no page."""

import sys

import pytest
from pydantic import BaseModel, field_validator

from mendgate.gate.decide import GivenSchema
from mendgate.schema import compile_schema
from tests.console.browser import csrf_of
from tests.console.test_access import RECORD, post, visitor
from tests.operations.samples import hold
from tests.support.records import exact, output


class Spinning(BaseModel):
    total: int

    @field_validator("total")
    @classmethod
    def spin(cls, total):
        while total == 13:
            pass
        return total


LATE = "ran out of time"
BEFORE = GivenSchema(compile_schema({"required": ["total", "tax"]}), None)
"""The schema as it was when the records were held."""


def holding(stack, text, catalogue=BEFORE):
    models = f'[schema_models]\nspinning = "{__name__}:Spinning"\n'
    stack.apply(1).configure(f"decision_timeout = 1\n{models}")
    hold(stack, output(text, id="a", schema=None, schema_ref="spinning"), catalogue=catalogue)


@pytest.mark.slow
def test_a_dry_run_and_a_replay_say_what_the_worker_would(stack):
    holding(stack, '{"total": 13}', catalogue=None)

    assert "TOO_LARGE" in stack.command("dlq", "redrive", "a", "--dry-run", "--json").stdout
    assert exact(stack.command("replay", "--json").stdout)["now"]["reason"] == "TOO_LARGE"


@pytest.mark.slow
def test_an_edit_that_cannot_be_checked_in_time_is_refused(stack):
    holding(stack, "{}")

    late = stack.command("review", "edit", "a", "--set", "/total=13", status=1)
    assert LATE in late.stdout + late.stderr
    stack.command("review", "edit", "a", "--set", "/total=12")
    assert [record.json["value"] for record in stack.read("repaired")] == [{"total": 12}]


def test_suggestions_end(stack):
    holding(stack, '{"total": 13}')

    assert LATE in stack.command("insights", "--suggest", status=1).stderr


@pytest.mark.slow
def test_such_a_records_page_opens_and_it_can_be_rejected(stack):
    holding(stack, '{"total": 13}')
    client = visitor(stack.console(env={"PYTHONPATH": ":".join(sys.path)}))

    assert LATE in client.get(RECORD).text
    form = {"csrf": csrf_of(client), "action": "edit", "edited": '{"total": 13}'}
    assert LATE in client.post(f"{RECORD}/check", data=form).text
    assert post(client) == 303
