"""A trace has every attempt, rightly numbered, and each step after the one that led to it."""

import pytest

from mendgate.operations.reports.trace import attempt_steps, copies_in, steps_of
from tests.operations.samples import CARD, DRIFTED, MASKING, PRIVATE, TIMED_OUT, held, hold, plan
from tests.support.commands import json_lines
from tests.support.records import BAD_ENUM, GOOD, NOW, audit_entry, exact, output, verdict_on


def entries_of_a_retry(**policy):
    """Held, retried and repaired, by machines whose clocks each lag the one before."""
    first = {**DRIFTED, "id": "a"}
    retry = plan(held(first, **policy), "retry", now=NOW - 60)
    back = exact(retry.output.value)
    answered = {**back, "history": [*back["history"], {"model_response": GOOD}], "attempts": 1}
    later = [
        verdict_on(back, now=NOW - 120, **policy),
        verdict_on(answered, now=NOW - 180, **policy),
    ]
    return [
        audit_entry(verdict_on(first, **policy)),
        exact(retry.records[1].value),
        *map(audit_entry, later),
    ]


def titles(entries):
    steps = steps_of(copies_in(entries))
    return [step.title or step.entry["decision"]["decision"] for step in steps]


def test_steps_follow_their_causes_whatever_the_clocks_say():
    entries = entries_of_a_retry()

    assert titles(entries[::-1])[:-1] == [
        *("An output failed", "Attempt 1", "ESCALATE", "retried by ada", "REPAIR", "Attempt 2")
    ]
    private = entries_of_a_retry(payload_in_audit=False)
    assert copies_in(private[::-1]) == [private]


@pytest.mark.parametrize("later", [86_400, 1], ids=["in turn", "side by side"])
def test_a_failure_that_was_published_twice_is_told_twice_and_not_mixed(later):
    chain = [output(BAD_ENUM, id="a"), output(BAD_ENUM, BAD_ENUM, id="a")]
    starts = (NOW, NOW + later)
    entries = [
        audit_entry(verdict_on(f, now=at + 5 * n)) for at in starts for n, f in enumerate(chain)
    ]
    told = ["An output failed", "REPAIR", "Attempt 1", "ESCALATE"]

    assert titles(entries) == [
        *("Publication 1 of 2 with this id", *told, "Publication 2 of 2 with this id", *told)
    ]


def test_an_attempt_and_an_action_stay_with_their_own_copy():
    slow, quick = (output(BAD_ENUM, id="a", prompt_version=name) for name in ("v1", "v2"))
    answered = [one | {"history": [{"model_response": BAD_ENUM}]} for one in (quick, slow)]
    entries = [
        audit_entry(verdict_on(one, now=NOW + n)) for n, one in enumerate([slow, quick, *answered])
    ]
    entries.append(exact(plan(held(answered[1]), "reject").records[0].value))

    versions = [[e["failure"]["prompt_version"] for e in copy] for copy in copies_in(entries)]
    assert versions == [["v1"] * 3, ["v2"] * 2]


def test_a_record_that_cannot_be_read_is_one_copy_however_often_it_is_redriven():
    entries = []
    for at in (NOW, NOW + 600):
        entries.append(audit_entry(verdict_on(b"junk", now=at)))
        entries.append(exact(plan(held(b"junk"), "redrive", now=at + 60).records[1].value))

    assert copies_in(entries[::-1]) == [entries]


def test_a_retry_with_new_arguments_is_told_once():
    edit = plan(held(TIMED_OUT), "edit", edited={"query": "early"}, checked=True)
    entries = [audit_entry(verdict_on(TIMED_OUT)), exact(edit.records[1].value)]
    entries.append(audit_entry(verdict_on(exact(edit.output.value), now=NOW + 61)))

    steps = list(steps_of(copies_in(entries)))
    assert [step.title for step in steps if step.by_person] == ["retried with new arguments by ada"]
    assert str([step.texts for step in steps]).count("early") == 1


@pytest.mark.slow
def test_a_trace_has_the_producers_attempts_and_what_a_person_changed(stack):
    earlier = [{"error_message": f"try {n} timed out", "attempt_number": 1} for n in (1, 2)]
    hold(stack.apply(), {**TIMED_OUT, "id": "pay", "history": earlier}, {**DRIFTED, "id": "out"})
    edit = ("review", "edit", "pay", "--set", "/query=early", "--by", "ada")
    assert "--checked" in stack.command(*edit, status=1).stderr
    assert "no schema" in stack.command(*edit, "--checked").stderr
    stack.command("review", "edit", "out", "--set", "/total=77.70")

    told = stack.command("trace", "pay").stdout
    parts = ["Attempt 1", "try 1", "Attempt 2", "try 2", "OUTCOME_UNKNOWN", "new arguments by ada"]
    places = [told.index(part) for part in (*parts, '/query: "late" → "early"')]
    assert places == sorted(places)
    assert "/total: 481.65 → 77.70" in stack.command("review", "show", "out").stdout


@pytest.mark.slow
def test_a_command_reveals_free_text_only_when_asked_and_the_audit_says_so(stack):
    hold(stack.apply(), {**PRIVATE, "id": "p"})
    stack.configure(MASKING)

    assert "Lyon" not in stack.command("review", "show", "p").stdout
    shown = stack.command("review", "show", "p", "--reveal", "--by", "ada").stdout
    assert "with [masked] in Lyon" in shown and CARD not in shown

    entries = json_lines(stack.command("trace", "p", "--json"))
    looks = [(e["revealed_by"], e["failure"]) for e in entries if e["rule"] == "reveal"]
    assert looks == [("ada", None)]
    assert len(json_lines(stack.command("replay", "--json"))) == 1


def test_a_lookup_is_no_attempt_and_takes_no_number():
    failure = {"history": [{"lookup": "did_not_happen"}, {"status": 429}]}
    steps = [(step.title, step.facts) for step in attempt_steps(failure)]
    assert steps == [("Lookup", "did_not_happen"), ("Attempt 1", "429")]
