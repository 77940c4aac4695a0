"""Score each value that an attempt supplied, and say why in words."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any, cast

from mendgate.gate.evidence.answer import Answer, is_under
from mendgate.gate.evidence.cells import Cell
from mendgate.gate.evidence.earlier import is_rearranged
from mendgate.gate.evidence.facts import AnswerFacts, ValueFacts
from mendgate.gate.evidence.kinds import is_nothing, is_sentence
from mendgate.gate.evidence.rows import CONFIRMED, DIFFERS, UNCONFIRMED, EvidenceRow, row_for
from mendgate.gate.evidence.source import FailureSource, Found
from mendgate.gate.evidence.supplies import Origin, Supply, lists_ended, second_reading_of
from mendgate.records.result import Evidence, Supplied, Witness
from mendgate.values.exact import Json, dumps
from mendgate.values.paths import ABSENT, Path, leaves, pointer, value_at
from mendgate.values.text import count, quote

_IF_COMPUTED = "If this field is computed, list it under `derived` in the policy"
_WOULD_SETTLE = (
    "A second model that agrees (`second_model`) would settle it, and so would listing the field "
    "under `trusted` in the policy"
)


def weigh(
    source: FailureSource, answers: Sequence[Answer], origins: list[Origin]
) -> Iterator[Supply]:
    whole = AnswerFacts(source, answers)
    least = source.terms.least_confidence(source.terms.risk_of(source.failure))
    for origin in origins:
        yield _weighed(ValueFacts(whole, origin), source, least)
    holders = {path[:n] for path, _, _ in origins for n in range(len(path))}
    for origin in lists_ended(answers):
        end = _end_of_list(whole, origin)
        if end and not (end.confidence and origin.path in holders):
            yield end


def _weighed(facts: ValueFacts, source: FailureSource, least: float) -> Supply:
    def passes(*, agreed: bool, backer: Witness | None) -> bool:
        score = row_for(facts.supposing(agreed=agreed, backer=backer)).score
        return score > 0 and score >= least

    if facts.backer == "trusted" and passes(agreed=facts.agreed, backer=None):
        facts = facts.supposing(agreed=facts.agreed, backer=None)  # It needs no trust.
    row = row_for(facts)
    evidence: dict[str, Any] = {"row": row.name, "score": row.score, **_quoted("", facts.found)}
    if facts.found:
        evidence["found_in"] = facts.found.where
    if row.score and (witness := facts.witness):
        evidence["witness"] = witness
    if not row.score and facts.agreed and passes(agreed=True, backer="trusted"):
        evidence["wants_witness"] = True
    if row.score < least or not row.score or evidence.get("witness") == "trusted":
        evidence |= _readings(facts, source)
    entry = _entry(facts.path, facts.origin, evidence, grounded=bool(row.score and facts.found))
    if row.score:
        return Supply(facts.path, None if facts.is_original else entry, row.score)
    why = _objection(row, facts) + (f". {_WOULD_SETTLE}" if "wants_witness" in evidence else "")
    unread = not facts.reading and passes(agreed=True, backer="second_model")
    shown = row is DIFFERS or not facts.is_original
    return Supply(facts.path, entry if shown else None, 0, why, wants_reading=unread)


def _readings(facts: ValueFacts, source: FailureSource) -> dict[str, Any]:
    """For the person who will decide."""
    shown: dict[str, Any] = {"first_reading": dumps(facts.value).decode()}
    if facts.reading:
        other = facts.second_value
        shown["second_reading"] = _summed_up(other) or dumps(other).decode()
        if not (_summed_up(other) or facts.agreed):
            shown |= _quoted("second_", source.find(other, facts.field))
    if labelled := facts.tied_otherwise or facts.named_otherwise:
        shown["labelled_reading"] = dumps(_as_json(labelled)).decode()
        shown |= _quoted("labelled_", source.at(labelled.first))
    return shown


def _as_json(cell: Cell) -> Json:
    return read.isoformat() if isinstance(read := cell.first.value, date) else read


def _quoted(prefix: str, found: Found | None) -> dict[str, Any]:
    given = {"quote": found.quote, "place": found.place} if found else {}
    return {prefix + name: part for name, part in given.items() if part is not None}


def _summed_up(other: object) -> str:
    """Empty for a plain value, which can be shown as it is."""
    if isinstance(other, list):
        return count(len(other), "item")
    return "an object" if isinstance(other, dict) else "none" if other is ABSENT else ""


def _objection(row: EvidenceRow, facts: ValueFacts) -> str:
    value, other = quote(facts.value), facts.second_value
    if row is DIFFERS:
        second = _summed_up(other) or quote(other)
        return f"the first reading gives {value}, and the second gives {second}"
    if row is UNCONFIRMED:
        return f"no second reading confirms {value}, and {facts.origin.doubt}"
    if row.name == "misread":
        return f"{value} is not what the answer first said, and the source does not tie it here"
    if row.name == "not_in_source":
        hint = "" if is_nothing(facts.value) else f". {_IF_COMPUTED}"
        return f"{value} is not in the prompt or the context{hint}"
    if row.name == "ambiguous":
        return f"{value} is one of two readings of the source, and no second reading confirms it"
    if labelled := facts.tied_otherwise or facts.named_otherwise:
        return f"the source puts this field's name on {quote(_as_json(labelled))}, not on {value}"
    if facts.is_of_another_row:
        return f"the source has {value} only in the row of another item"
    if facts.stops_short:
        return f"the source's sentence goes on after {value}"
    if not facts.agreed:
        return f"nothing vouches for {value}, and no second reading confirms it"
    return f"{value} has no witness but the model that was pressed for it"


def _end_of_list(whole: AnswerFacts, origin: Origin) -> Supply | None:
    """An attempt that says where a list ends says that the source has no more."""
    path, items, index = origin
    if all(isinstance(leaf, str) and is_sentence(leaf) for _, leaf in leaves(items)):
        return None
    if is_under(path, whole.restated) or is_rearranged(whole.answers[0].draft, whole.draft, path):
        return None
    first, reading = _summed_up(items), second_reading_of(whole.answers, index)
    evidence: dict[str, Any] = {"first_reading": first}
    row, why = UNCONFIRMED, f"no second reading confirms that the list ends after {first}"
    if reading:
        other = value_at(reading.second.draft, path)
        is_cut = path in reading.second.unclosed
        second = (_summed_up(other) or "none") + (" or more" if is_cut else "")
        evidence["second_reading"] = second
        row = CONFIRMED if first == second else DIFFERS
        why = "" if row.score else f"the first reading gives {first}, and the second gives {second}"
    evidence |= {"row": row.name, "score": row.score}
    entry = _entry(path, whole.answers[index], evidence, grounded=False)
    return Supply(path, entry, row.score, why, wants_reading=not reading)


def _entry(path: Path, origin: Answer, evidence: dict[str, Any], *, grounded: bool) -> Supplied:
    return {
        "path": pointer(path),
        "source": "attempt",
        "attempt": origin.number,
        "grounded": grounded,
        "evidence": cast(Evidence, evidence),
    }
