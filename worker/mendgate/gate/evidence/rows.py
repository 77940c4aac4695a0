"""The table of evidence. The first row that fits a supplied value gives its score.

docs/decisions.md shows this list. A score of 0 sends the record to a person, by rule 3.
"""

from collections.abc import Callable
from dataclasses import dataclass

from mendgate.gate.evidence.facts import ValueFacts
from mendgate.gate.evidence.replaced import Fit


@dataclass(frozen=True, slots=True)
class EvidenceRow:
    name: str
    score: float
    when: str
    fits: Callable[[ValueFacts], object]


DIFFERS = EvidenceRow(
    "readings_differ",
    0,
    "The second reading gives another value or none, or a list of another length",
    lambda facts: facts.differs,
)
UNCONFIRMED = EvidenceRow(
    "unconfirmed",
    0,
    "There is no second reading, and it ends a list or its answer is in doubt",
    lambda facts: facts.origin.doubt and not (facts.reading or facts.agreed),
)
CONFIRMED = EvidenceRow(
    "confirmed",
    0.8,
    "It ends a list, or it is of a first answer in doubt, and the second reading agrees",
    lambda facts: facts.is_original,
)
ROWS = (
    DIFFERS,
    UNCONFIRMED,
    CONFIRMED,
    EvidenceRow(
        "misread",
        0,
        "It replaces a number or a date and is none of its readings, or it is a text cut to fit; "
        "and it is not tied",
        lambda facts: facts.earlier.fit is Fit.MISREADS and not facts.is_certain,
    ),
    EvidenceRow(
        "not_in_source",
        0,
        "It is not in the source, and is no choice, null, `derived` field, image's value or "
        "composed text",
        lambda facts: not facts.found and facts.must_be_found,
    ),
    EvidenceRow(
        "ambiguous",
        0,
        "The source's spelling has two readings, and no second reading agrees with this one",
        lambda facts: (
            facts.found and not (facts.found.sure or facts.agreed) and facts.must_be_found
        ),
    ),
    EvidenceRow(
        "tied_otherwise",
        0,
        "Another value is tied to the field",
        lambda facts: not facts.is_restated and facts.tied_otherwise,
    ),
    EvidenceRow(
        "tied",
        0.9,
        "It is tied, or is a figure that the text it replaces spelt; and it has one reading",
        lambda facts: facts.is_certain,
    ),
    EvidenceRow("witnessed", 0.85, "It has another witness", lambda facts: facts.witness),
    EvidenceRow(
        "labelled_otherwise",
        0,
        "The source puts the field's name on another value, or has this one only in other "
        "items' rows",
        lambda facts: facts.named_otherwise or facts.is_of_another_row,
    ),
    EvidenceRow(
        "stops_short",
        0,
        "It is running text copied from the source, and stops before the source's sentence does",
        lambda facts: facts.stops_short,
    ),
    EvidenceRow(
        "agreed",
        0.8,
        "It is not pressed, and the second reading agrees",
        lambda facts: facts.agreed and not facts.earlier.pressed,
    ),
    EvidenceRow(
        "found_and_agreed",
        0.8,
        "It is text and no figure, in the source under no other label, and the second reading "
        "agrees",
        lambda facts: facts.agreed and facts.is_unlabelled_text,
    ),
    EvidenceRow(
        "composed",
        0.7,
        "It is composed text, for a field that was not pressed or was only too long, and its own "
        "figures are in the source",
        lambda facts: facts.is_composed,
    ),
    EvidenceRow("no_witness", 0, "Anything else", lambda _: True),
)


def row_for(facts: ValueFacts) -> EvidenceRow:
    return next(row for row in ROWS if row.fits(facts))
