"""The checker can fail: each kind of damage to a sound ledger is found, and named rightly."""

import ast
import inspect
from pathlib import Path

import pytest

from tools.chaos.checker import check
from tools.chaos.ledger import Entry, Ledger
from tools.chaos.orders import check_books
from tools.chaos.stories import RETRY, stories

STORIES = stories(200, seed=1, longest_wait=1)
REDRIVEN = next(story for story in STORIES if "dead-letter" in story.routes[:-1])
MALFORMED = next(story for story in STORIES if story.routes == ("dead-letter",))


def sound_ledger():
    ledger = Ledger()
    for number, story in enumerate(STORIES):
        for step, route in enumerate(story.routes):
            source, place = ("repair", number, step), (route, number, step)
            content = story.record if len(story.routes) == 1 and not story.value else story.value
            ledger.arrivals[story.key].append(Entry(step, "repair", source))
            ledger.decisions[story.key].append(Entry(step, route, source))
            ledger.outcomes[story.key].append(Entry(step, route, place, content))
            if route == "dead-letter" and story.routes[step + 1 :]:
                ledger.actions[story.key].append(Entry(step, route, place))
                ledger.resolutions[story.key].append(Entry(0, route, place))
    return ledger


def findings(ledger):
    return {name: keys for name, keys in check(STORIES, ledger).items() if keys}


def test_a_sound_ledger_has_no_findings():
    assert findings(sound_ledger()) == {}


@pytest.mark.parametrize("table", vars(Ledger()))
def test_any_one_record_less_or_more_is_found(table):
    is_flow = table in ("arrivals", "outcomes")
    for index, entry in enumerate(getattr(sound_ledger(), table)[REDRIVEN.key]):
        less, more = sound_ledger(), sound_ledger()
        del getattr(less, table)[REDRIVEN.key][index]
        getattr(more, table)[REDRIVEN.key].append(entry)
        assert findings(less)["lost" if is_flow else "misaudited"] == [REDRIVEN.key]
        assert findings(more)["duplicated" if is_flow else "misaudited"] == [REDRIVEN.key]


def test_a_failure_that_left_no_trace_is_lost():
    ledger = sound_ledger()
    for table in vars(ledger).values():
        del table[REDRIVEN.key]
    assert findings(ledger) == {"lost": [REDRIVEN.key]}


@pytest.mark.parametrize("steps", [[-1], [4, 5, 6]], ids=["before a restart", "after it"])
def test_one_repair_too_many_is_over_budget(steps):
    ledger = sound_ledger()
    ledger.outcomes[REDRIVEN.key] += [Entry(step, RETRY, (RETRY, 0, 0)) for step in steps]
    assert findings(ledger)["over budget"] == [REDRIVEN.key]


def test_an_audit_entry_for_a_record_that_was_never_committed_is_found():
    ledger = sound_ledger()
    entries = ledger.decisions[MALFORMED.key]
    entries[0] = entries[0]._replace(place=("repair", 0, 999))
    assert findings(ledger) == {"misaudited": [MALFORMED.key]}


@pytest.mark.parametrize("story", [REDRIVEN, MALFORMED], ids=["a value", "intact bytes"])
@pytest.mark.parametrize("change", [{"content": "another's"}, {"route": "human-review"}])
def test_other_content_or_another_route_is_wrong(story, change):
    ledger = sound_ledger()
    entries = ledger.outcomes[story.key]
    entries[-1] = entries[-1]._replace(**change)
    assert findings(ledger)["wrong"] == [story.key]


def test_a_record_that_nobody_sent_is_wrong():
    ledger = sound_ledger()
    ledger.outcomes["stranger"] = ledger.outcomes[MALFORMED.key]
    assert findings(ledger) == {"wrong": ["stranger"]}


@pytest.mark.parametrize("name", ["checker", "ledger", "stories"])
def test_the_checker_shares_no_code_with_mendgate(name):
    nodes = list(
        ast.walk(ast.parse(Path(inspect.getfile(check)).with_name(f"{name}.py").read_text()))
    )
    imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    imported |= {a.name for node in nodes if isinstance(node, ast.Import) for a in node.names}
    assert {m for m in imported if m.startswith(("mendgate", "tools"))} <= {"tools.chaos.stories"}


def test_the_payment_books_show_each_way_to_be_wrong():
    charges = {"o0": [{"id": "a"}], "o1": [{"id": "b"}, {"id": "c"}]}
    results = [
        {"id": "o0", "route": "repaired", "value": "a"},
        {"id": "o1", "route": "human-review"},
        {"id": "o3", "route": "dead-letter"},
        {"id": "o4", "route": "repaired", "value": "a"},
    ]
    found = {"paid twice": ["o1"], "lost": ["o2"], "misrouted": ["o3"], "unfounded": ["o4"]}
    assert check_books(5, charges, results) == found
