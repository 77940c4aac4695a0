"""A failure's attempts and audit entries as steps, each after the one that led to it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from mendgate.operations.index.summary import what_was_done
from mendgate.records.result import AuditEntry
from mendgate.values.exact import Json, as_text

_BY_PERSON = ("edited_by_person", "corrected_by_person")
_FIRST = {"arguments": "arguments", "output": "output", "error_message": "error"}
_LATER = {
    "arguments": "arguments",
    "model_response": "answer",
    "second_response": "second reading",
    "result": "result",
    "error_message": "error",
}


@dataclass(frozen=True, slots=True)
class Step:
    title: str
    facts: str = ""
    texts: list[tuple[str, Json]] = field(default_factory=list)
    """Each with its label."""
    entry: AuditEntry | None = None
    by_person: bool = False


def first_step(failure: dict[str, Json]) -> Step:
    title = (
        f"A call of {as_text(failure['tool'])} failed" if "tool" in failure else "An output failed"
    )
    return Step(title, _facts(failure), _texts(failure, _FIRST))


def attempt_steps(failure: Json, start: int = 0) -> Iterator[Step]:
    """From that place in its history on. Only an attempt takes a number."""
    number = 0
    for index, attempt in enumerate(_history(failure)):
        restart = attempt.get("restart")
        number += not (restart or attempt.get("lookup"))
        if index >= start and isinstance(restart, dict):
            texts = _texts(attempt, _LATER) + _texts(restart, {"note": "note"})
            yield Step(f"Restarted by {restart.get('by')}", "", texts, by_person=True)
        elif index >= start:
            title = "Lookup" if attempt.get("lookup") else f"Attempt {number}"
            yield Step(title, _facts(attempt), _texts(attempt, _LATER))


def action_step(entry: AuditEntry) -> Step:
    """What a person did, with what they changed."""
    done, is_call = entry["resolution"], "failure_summary" in entry["decision"]
    texts = _texts(done, {"note": "note"})
    changes = [
        f"{e['path'] or 'the whole value'}: {e['before'] or 'nothing'} → {e['after'] or 'nothing'}"
        for e in entry["edits"]
        if e["kind"] in _BY_PERSON
    ]
    texts += [("changed", "\n".join(changes))] if changes else []
    if "value" in entry:
        texts.append(("value", entry["value"]))
    elif done["action"] == "edit":
        texts += _texts(entry, {"arguments": "arguments"})
    title = f"{what_was_done(done, is_call)} by {done['by']}"
    facts = "checked that the call had not taken effect" if done.get("checked") else ""
    return Step(title, facts, texts, entry, by_person=True)


def steps_of(entries: Sequence[tuple[int, AuditEntry]]) -> Iterator[Step]:
    """Given what `in_causal_order` returns. Each attempt comes before the decision on it."""
    told: dict[int, int] = {}
    restart_told = False
    for copy, entry in entries:
        if "revealed_by" in entry:
            yield Step(f"shown in full to {entry['revealed_by']}", entry=entry, by_person=True)
            continue
        failure = entry["failure"] or {}
        if copy not in told and failure.keys() & {"tool", "output"} and not restart_told:
            yield first_step(failure)
        for step in attempt_steps(failure, told.get(copy, 0)):
            # The action just before has told of this restart, unless the audit lacks its changes.
            if not (step.by_person and restart_told and {"note"} >= dict(step.texts).keys()):
                yield step
        told[copy] = max(told.get(copy, 0), len(_history(failure)))
        restart_told = "resolution" in entry
        yield action_step(entry) if restart_told else Step("", entry=entry)


def in_causal_order(entries: Sequence[AuditEntry]) -> list[tuple[int, AuditEntry]]:
    """Clocks differ from machine to machine, so they only order what nothing else does.

    A history only grows, and a person acts after the gate has held the record. A failure that was
    published twice has two such chains. Each entry is given with the number of its chain.
    """
    met, ranked = Counter[tuple[int | None, bool]](), []
    for entry in sorted(entries, key=lambda entry: entry["time"]):
        place = (None if "revealed_by" in entry else _length(entry), "resolution" in entry)
        ranked.append((place[0], met[place], place[1], entry))
        met[place] += 1
    reached: dict[int, str] = defaultdict(str)
    keyed = [(entry["time"], 0, entry) for length, _, _, entry in ranked if length is None]
    for _, copy, _, entry in sorted((r for r in ranked if r[0] is not None), key=lambda r: r[:3]):
        reached[copy] = max(reached[copy], reached[copy - 1], entry["time"])
        keyed.append((reached[copy], copy, entry))
    return [(copy, entry) for _, copy, entry in sorted(keyed, key=lambda key: key[0])]


def _length(entry: AuditEntry) -> int | None:
    """None where the audit has left the history out, and does not say how long it was."""
    return entry.get("history_length") if "omitted" in entry else len(_history(entry["failure"]))


def _history(failure: Json) -> list[dict[str, Json]]:
    history = failure.get("history") if isinstance(failure, dict) else None
    return [item for item in history if isinstance(item, dict)] if isinstance(history, list) else []


def _facts(attempt: dict[str, Json]) -> str:
    names = ("lookup", "library", "model", "status", "error_type")
    return " · ".join(as_text(attempt[name]) for name in names if attempt.get(name))


def _texts(table: Json, labels: dict[str, str]) -> list[tuple[str, Json]]:
    return [(label, table[name]) for name, label in labels.items() if table.get(name) is not None]
