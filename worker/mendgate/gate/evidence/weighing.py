"""Score each value that an attempt supplied, and say why in words."""

from collections.abc import Iterator, Sequence
from typing import cast

from mendgate.gate.evidence.facts import AnswerFacts, Second, ValueFacts
from mendgate.gate.evidence.prose import is_sentence
from mendgate.gate.evidence.replaced import is_nothing
from mendgate.gate.evidence.rows import DIFFERS, EvidenceRow, row_for
from mendgate.gate.evidence.source import FailureSource
from mendgate.gate.outputs.answers import Answer
from mendgate.gate.outputs.supplies import Origin, Supply
from mendgate.records.result import Evidence, Supplied
from mendgate.values.paths import ABSENT, Path, pointer, value_at
from mendgate.values.text import count, quote

_LONGEST_READING = 200
_IF_COMPUTED = "If this field is computed, list it under `derived` in the policy"


def weigh(
    source: FailureSource, answers: Sequence[Answer], origins: list[Origin]
) -> Iterator[Supply]:
    whole = AnswerFacts(source, answers[-1].draft)
    least = source.terms.least_confidence(source.terms.risk_of(source.failure))
    lists: dict[Path, int] = {}
    for path, value, index in origins:
        facts = ValueFacts(whole, path, value, answers[index], answers[:index])
        yield _weighed(facts, answers[index], least)
        if not (isinstance(value, str) and is_sentence(value)):
            lists |= {path[:n]: index for n, step in enumerate(path) if isinstance(step, int)}
    for path, index in lists.items():
        yield from _if_items_were_skipped(path, answers[index - 1], answers[index])


def _weighed(facts: ValueFacts, origin: Answer, least: float) -> Supply:
    row = row_for(facts)
    evidence: Evidence = {"row": row.name, "score": row.score}
    if place := facts.rival if row.name == "labelled_otherwise" else facts.found:
        evidence |= {"quote": place.quote, "found_in": place.where}
    if row.score < least or not row.score:
        evidence |= _readings(facts, origin)
    entry = _entry(facts.path, origin, evidence, grounded=bool(row.score and facts.found))
    return Supply(facts.path, entry, row.score, "" if row.score else _objection(row, facts))


def _readings(facts: ValueFacts, origin: Answer) -> Evidence:
    """For the person who will decide."""
    shown = {"first_reading": quote(facts.value, _LONGEST_READING)}
    if origin.was_read_twice:
        other = facts.second_value
        shown["second_reading"] = "none" if other is ABSENT else quote(other, _LONGEST_READING)
    if facts.second is Second.DIFFERS and facts.second_found:
        shown["second_quote"] = facts.second_found.quote
    return cast(Evidence, shown)


def _objection(row: EvidenceRow, facts: ValueFacts) -> str:
    value = quote(facts.value)
    if row is DIFFERS:
        other = "none" if facts.second_value is ABSENT else quote(facts.second_value)
        return f"the first reading gives {value}, and the second gives {other}"
    if row.name == "misread":
        hint = f". {_IF_COMPUTED}" if facts.would_fit_if_derived else ""
        return f"{value} is not what {quote(facts.replaced)} says{hint}"
    if row.name == "labelled_otherwise":
        return f"the source labels another value than {value} with this field's name"
    if row.name == "ambiguous":
        return (
            f"{value} is one of two readings of the source. A `locale` in the policy settles that"
        )
    if is_nothing(facts.value) or facts.cannot_be_looked_up:
        return f"{value} cannot be looked up in the source, and no second reading confirms it"
    return f"{value} is not in the prompt, the context or the first output. {_IF_COMPUTED}"


def _if_items_were_skipped(path: Path, before: Answer, origin: Answer) -> Iterator[Supply]:
    """The attempt decided where a list ends, and the second reading goes on."""
    old, new, other = (value_at(v, path) for v in (before.draft, origin.draft, origin.second))
    was_whole = (
        isinstance(old, list) and len(old) == len(new) and path not in before.mended.unclosed
    )
    if isinstance(other, list) and len(other) > len(new) and not was_whole:
        first, second = count(len(new), "item"), count(len(other), "item")
        evidence: Evidence = {"row": DIFFERS.name, "score": DIFFERS.score}
        evidence |= {"first_reading": first, "second_reading": second}
        why = f"the first reading gives {first}, and the second gives {second}"
        yield Supply(path, _entry(path, origin, evidence, grounded=False), DIFFERS.score, why)


def _entry(path: Path, origin: Answer, evidence: Evidence, *, grounded: bool) -> Supplied:
    return {
        "path": pointer(path),
        "source": "attempt",
        "attempt": origin.number,
        "grounded": grounded,
        "evidence": evidence,
    }
