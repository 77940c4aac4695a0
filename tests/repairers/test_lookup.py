"""A tool's lookup, from an unknown outcome to the gate's next decision."""

import threading

import pytest

from mendgate import Lookup
from mendgate.gate.policy import Policy
from mendgate.repairers import lookup
from mendgate.repairers.due import with_entry
from tests.support.records import call, outcome, result_of, verdict_on

LOST = call(id="p", error_type="ReadTimeout", idempotency_key="k")
HELD = ("human-review", "OUTCOME_UNKNOWN")


@pytest.fixture
def after(monkeypatch):
    def after(failure, find, timeout=10):
        monkeypatch.setattr(lookup, "load", lambda _: find)
        first = verdict_on(failure, lookup="f")
        assert first.wants_lookup
        entry = lookup.look_up(lookup.load_lookups(Policy(lookup="f"))["f"], first, timeout)
        second = verdict_on(with_entry(first.subject.document, entry, 1 << 20), lookup="f")
        assert not second.wants_lookup
        return second.result

    return after


def test_what_it_finds_is_the_result(after):
    async def find(task):
        return Lookup.happened([task.idempotency_key, task.arguments])

    result = after(LOST, find)
    assert (result["value"], result["attempts"]) == (["k", {"query": "late"}], 0)


def test_a_call_that_did_not_happen_is_retried_at_no_extra_cost(after):
    result = after(LOST, lambda _: Lookup.did_not_happen())
    assert (result["route"], result["attempts"]) == ("repair-retry", 1)
    failure = result["failure"]
    failure["history"].append({"status": 429, "error_message": "slow down"})
    result = result_of(failure)
    assert (result["route"], result["attempts"]) == ("repair-retry", 2)


def test_finding_nothing_does_not_clear_a_call_that_may_yet_be_made(after):
    frozen = call({"error_type": "Unanswered", "error_message": "no answer"}, status=429)
    assert outcome(after(frozen, lambda _: Lookup.did_not_happen())) == HELD
    assert after(frozen, lambda _: Lookup.happened(1))["value"] == 1


@pytest.mark.parametrize(
    ("find", "cause"),
    [
        (lambda _: Lookup.cannot_tell("It is pending."), "It is pending."),
        (lambda _: None, "NoneType"),
        (lambda _: False, "bool"),
        (lambda _: {"lookup": "did_not_happen"}, "dict"),
        (lambda _: Lookup("no"), "cannot tell"),
        (lambda _: Lookup.happened(object()), "cannot be recorded"),
        (lambda _: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_anything_else_goes_to_a_person_with_the_cause(after, find, cause):
    result = after(LOST, find)
    assert outcome(result) == HELD
    assert cause in result["decision"]["failure_summary"]


def test_so_does_one_that_hangs(after):
    forever = threading.Event()
    result = after(LOST, lambda _: forever.wait(), timeout=0.05)
    forever.set()
    assert outcome(result) == HELD
    assert "did not return" in result["decision"]["failure_summary"]


def test_lookups_alone_cannot_keep_a_failure_going():
    assert result_of(call(*[{"lookup": "did_not_happen"}] * 4))["route"] == "human-review"
