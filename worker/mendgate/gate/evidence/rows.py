"""The table of evidence. The first row that fits a supplied value gives its score.

docs/decisions.md shows this list. A score of 0 sends the record to a person, by rule 3.
"""

from collections.abc import Callable
from dataclasses import dataclass

from mendgate.gate.evidence.facts import Second, ValueFacts
from mendgate.gate.evidence.replaced import Fit


@dataclass(frozen=True, slots=True)
class EvidenceRow:
    name: str
    score: float
    when: str
    fits: Callable[[ValueFacts], object]


def _agreed(facts: ValueFacts) -> bool:
    return facts.second is Second.AGREES


def _spelt(facts: ValueFacts) -> bool:
    return facts.found is not None and facts.found.sure


DIFFERS = EvidenceRow(
    "readings_differ",
    0,
    "The second reading gives another value, or none",
    lambda facts: facts.second is Second.DIFFERS,
)
ROWS = (
    DIFFERS,
    EvidenceRow(
        "misread",
        0,
        "It replaces text that spelt a number or a date, and is none of that text's readings",
        lambda facts: facts.fit is Fit.MISREADS,
    ),
    EvidenceRow(
        "labelled_otherwise",
        0,
        "A line or column of the source gives the field another value, and none gives it this one",
        lambda facts: facts.rival,
    ),
    EvidenceRow(
        "tied", 0.9, "It is in the source, and tied to the field", lambda facts: facts.tied
    ),
    EvidenceRow(
        "found_and_agreed",
        0.85,
        "It is in the source, and the second reading agrees",
        lambda facts: _agreed(facts) and facts.found,
    ),
    EvidenceRow(
        "agreed",
        0.8,
        "The second reading agrees, and it cannot be looked up: a choice, a null, a `derived` "
        "field, or a source that is an image",
        lambda facts: _agreed(facts) and facts.cannot_be_looked_up,
    ),
    EvidenceRow(
        "one_reading",
        0.7,
        "There is one reading only, and it is in the source, a choice or a `derived` field",
        lambda facts: _spelt(facts) or facts.needs_no_spelling,
    ),
    EvidenceRow(
        "composed",
        0.7,
        "It is a sentence or more, for a field that was invalid or never reached, and its numbers, "
        "dates and identifiers are in the source",
        lambda facts: facts.is_composed,
    ),
    EvidenceRow(
        "ambiguous",
        0,
        "The source's spelling has two readings, and no second reading confirms this one",
        lambda facts: facts.found,
    ),
    EvidenceRow("not_in_source", 0, "Anything else", lambda _: True),
)


def row_for(facts: ValueFacts) -> EvidenceRow:
    return next(row for row in ROWS if row.fits(facts))
