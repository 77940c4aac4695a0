"""A trace has every attempt, rightly numbered, and each step after the one that led to it."""

from mendgate.operations.reports.steps import attempt_steps, in_causal_order, steps_of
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
    steps = steps_of(in_causal_order(entries))
    return [step.title or step.entry["decision"]["decision"] for step in steps]


def test_steps_follow_their_causes_whatever_the_clocks_say():
    entries = entries_of_a_retry()

    assert titles(entries[::-1])[:-1] == [
        *("An output failed", "Attempt 1", "ESCALATE", "retried by ada", "REPAIR", "Attempt 2")
    ]
    private = entries_of_a_retry(payload_in_audit=False)
    assert [entry for _, entry in in_causal_order(private[::-1])] == private


def test_a_failure_that_was_published_twice_is_told_twice_and_not_mixed():
    chain = [output(BAD_ENUM, id="a"), output(BAD_ENUM, BAD_ENUM, id="a")]
    entries = [audit_entry(verdict_on(f, now=NOW + day)) for day in (0, 86_400) for f in chain]

    assert titles(entries) == ["An output failed", "REPAIR", "Attempt 1", "ESCALATE"] * 2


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
