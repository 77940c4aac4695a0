"""Hold a ledger against the failures that were sent. No mendgate code is used."""

from collections import Counter

from tools.chaos.stories import DEFAULT_BUDGET, RETRY


def check(stories, ledger):
    """For each way to be wrong, the keys of the failures that are."""
    found = {name: [s.key for s in stories if wrong(s, ledger)] for name, wrong in CHECKS.items()}
    seen = {key for table in vars(ledger).values() for key, entries in table.items() if entries}
    found["wrong"] += sorted(seen - {story.key for story in stories})
    return found


def _lost(story, ledger):
    """A step of its way is missing, on `repair` or on the topic that it was to go to."""
    steps = set(range(len(story.routes)))
    tables = (ledger.arrivals, ledger.outcomes)
    return any(steps - {entry.step for entry in table[story.key]} for table in tables)


def _duplicated(story, ledger):
    """It came to `repair`, or left it, twice with the same history."""
    steps = ([entry.step for entry in t[story.key]] for t in (ledger.arrivals, ledger.outcomes))
    return any(len(each) > len(set(each)) for each in steps)


def _over_budget(story, ledger):
    """Counted from the repairs that were asked for, not from the counters that mendgate keeps."""
    outcomes = ledger.outcomes[story.key]
    restart = min((e.step for e in outcomes if e.route == "dead-letter"), default=float("inf"))
    asked = Counter(entry.step > restart for entry in outcomes if entry.route == RETRY)
    return asked[False] > story.budget or asked[True] > DEFAULT_BUDGET


def _misaudited(story, ledger):
    """Each record on `repair` has one entry, as has each outcome, and so has each redrive."""
    key = story.key
    arrivals, outcomes, decisions = (
        ledger.arrivals[key],
        ledger.outcomes[key],
        ledger.decisions[key],
    )
    actions, resolutions = ledger.actions[key], ledger.resolutions[key]
    restarted = [entry.step - 1 for entry in arrivals]
    redriven = [e for e in outcomes if e.route == "dead-letter" for s in restarted if s == e.step]
    return (
        sorted(e.place for e in decisions) != sorted(e.place for e in arrivals)
        or sorted(e[:2] for e in decisions) != sorted(e[:2] for e in outcomes)
        or sorted(e.place for e in actions) != sorted(e.place for e in redriven)
        or sorted(e.place for e in resolutions) != sorted(e.place for e in redriven)
    )


def _wrong(story, ledger):
    """It took another route than its own, or arrived with other content."""
    content = {"repaired": story.value}
    if story.routes == ("dead-letter",):
        content["dead-letter"] = story.record
    return any(
        story.routes[entry.step : entry.step + 1] != (entry.route,)
        or entry.content != content.get(entry.route, entry.content)
        for entry in ledger.outcomes[story.key]
    )


CHECKS = {
    "lost": _lost,
    "duplicated": _duplicated,
    "over budget": _over_budget,
    "misaudited": _misaudited,
    "wrong": _wrong,
}
