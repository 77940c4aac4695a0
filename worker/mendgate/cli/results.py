"""Results, as people read them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher

from rich.padding import Padding
from rich.text import Text

from mendgate.cli.terminal import console, print_field, print_table, say, text
from mendgate.gate.outputs.rules import RULES as OUTPUT_RULES
from mendgate.gate.routing import JUDGE_RULE, UNUSABLE_RULE
from mendgate.gate.tools.rules import RULES as TOOL_RULES
from mendgate.records.names import Route
from mendgate.records.result import EditEntry, Result, evidence_lines, explanation
from mendgate.values.exact import as_text
from mendgate.values.text import count, printable, quote, shorten

_SHOWN = 400
_ANSWERS = ("model_response", "result", "error_message")
_OTHER_RULES = {
    UNUSABLE_RULE: "The record or its schema is unusable",
    JUDGE_RULE: "The judge escalated it, or gave an answer that could not be used",
}


def print_totals(routes: Mapping[str, int]) -> None:
    parts = [f"{routes[route]:,} {route}" for route in Route if routes.get(route)]
    total = count(sum(routes.values()), "failure")
    say(f"\n{total}: {', '.join(parts)}." if parts else "No failures.", "bold")


def print_results(results: Iterable[Result]) -> None:
    rows = []
    for result in results:
        reason, why = result["decision"]["reason_code"], shorten(explanation(result), 300)
        rows.append((shorten(result["id"], 60), result["route"], reason, why))
    if rows and console().width >= 120:
        print_table(("Failure", "Route", "Reason", "Why"), rows)
    else:
        for name, route, reason, why in rows:
            console().print(_routed(name, route) + " " + text(reason))
            console().print(Padding(text(why, "dim"), (0, 0, 0, 2), expand=False))
    print_totals(Counter(route for _, route, _, _ in rows))


def _routed(name: str, route: str) -> Text:
    return Text.assemble(text(name, "bold"), " → ", text(route))


def explain(result: Result, rule: str) -> None:
    """One result in full: the rule that decided, each edit as a difference, and what is left."""
    decision = result["decision"]
    verdict = f" {decision['decision']} {decision['reason_code']}"
    console().print(_routed(result["id"], result["route"]) + verdict)
    rules = TOOL_RULES if "failure_summary" in decision else OUTPUT_RULES
    when = next((r.when for r in rules if r.name == rule), None) or _OTHER_RULES.get(rule, "")
    print_field(f"rule {rule}", when.replace("`", ""))
    print_field("why", explanation(result))
    print_field("confidence", decision["confidence"])
    for edit in result["edits"]:
        print_field("edit", f"{edit['kind']} at {edit['path'] or 'the top'} ({edit['confidence']})")
        for line in _difference(edit):
            print_field("", line)
    for entry in result["supplied"]:
        origin = entry.get("by") or f"{entry['source']} {entry.get('attempt', '')}".strip()
        print_field("supplied", f"{entry['path'] or 'the whole value'} by {origin}")
        for label, said in evidence_lines(entry):
            print_field("", f"{label}: {said}")
    for error in result["errors"]:
        print_field("error", f"{error['path'] or 'the whole value'}: {error['message']}", "red")
    for name, value in result.items():
        if name in ("value", "proposal", "salvage", "incomplete", "arguments"):
            print_field(name, quote(value, _SHOWN))
    for step in decision.get("recommended_next_steps", ()):  # type: ignore[attr-defined]
        print_field("next", step)
    say()


def _difference(edit: EditEntry) -> list[Text]:
    """A line for before and one for after, with what differs picked out."""
    before, after = (
        printable(shorten(side, _SHOWN)).replace("\n", "↵")
        for side in (edit["before"], edit["after"])
    )
    old, new = Text(f"- {before}", "red"), Text(f"+ {after}", "green")
    for tag, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes():
        if tag != "equal" and before and after:
            old.stylize("reverse", a + 2, b + 2)
            new.stylize("reverse", c + 2, d + 2)
    return [line for line, side in ((old, before), (new, after)) if side]


def print_story(story: Sequence[Result], repairer: str) -> None:
    """What a failure was, each decision on it, and what came out."""
    last = story[-1]
    failure = last["failure"] or {}
    console().print(_routed(last["id"], last["route"]))
    if failure.get("kind") == "tool_call":
        print_field("call", shorten(f"{failure['tool']} {as_text(failure.get('arguments'))}", 200))
    elif "output" in failure:
        print_field("output", shorten(as_text(failure["output"]), 200).replace("\n", "↵"))
    for number, result in enumerate(story):
        if number:
            attempt = (result["failure"] or {}).get("history", [{}])[-1]
            parts = (attempt[name] for name in _ANSWERS if name in attempt)
            model, said = attempt.get("model") or repairer, as_text(next(parts, None))
            print_field(f"attempt {number}", f"[{model}] {shorten(said, 200)}")
        decision = result["decision"]
        step = Text.assemble(text(result["route"]), " ", text(decision["reason_code"]), ". ")
        print_field(decision["decision"], step + text(explanation(result), "none"))
    for name, value in last.items():
        if name in ("value", "salvage"):
            print_field(name, quote(value, 200), "green")
    say()
