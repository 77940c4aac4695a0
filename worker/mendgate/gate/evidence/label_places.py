"""Where a text uses a field's name, its title or an alias as a label.

A label is exact when nothing qualifies it: "Total: 120". It is loose when other words do, as in
"Total before tax 100". A loose label ties nothing, but it does keep another value from being tied.
"""

import re
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice

from mendgate.gate.evidence.fields import Field
from mendgate.gate.evidence.passage import Passage
from mendgate.gate.evidence.tokens import in_plain_forms
from mendgate.mending.names import split_name
from mendgate.reading.mentions import Mention
from mendgate.reading.numbers import CURRENCY
from mendgate.values.patterns import deferred

_MOST_LABELS = 200
_LOOK_BACK = 20
_LINE_START = 200
_NUMBERING = ("id", "no", "nr", "num", "number")
_WEAK_WORDS = frozenset({*_NUMBERING, "is", "has", "at", "on"})

_ONE_PHRASE = deferred(r"\w+(?:[ ./'-]\w+)*")
_OPENS_A_CELL = deferred(r"""(?:[\n|\t]|  |[.;] |<(?:t[dh]|p|li|div|br)>)(?:[ *#•"'-]|<b>)*\Z""")
_OPENS_A_PHRASE = deferred(r"""(?:[,:({]|\b(?:the|an?|its|your|our|and))[ *"']*\Z""", re.I)
_AFTER_A_PAIR = deferred(
    rf"""(?: \{{ | (?P<figure> (?: [:=][ "]{{0,2}} | {CURRENCY}[ ]? )? \d[\d.,/-]*+ )
                  (?:[ ]?(?:{CURRENCY}|%|[a-zμ]{{0,2}}[gl]\b))? "? (?:[ ]?[,;/·•&])? )
    [ "]{{0,2}} \Z""",
    re.VERBOSE,
)
"""What precedes "Total" in "Net 700 Total 731.25", a form that was put on one line."""
_COUNT = deferred(r"\d\d?|(?:19|20)\d\d")
"""A figure that may be a part of the label, as in "Line 3 total" or "2026 total"."""
_VALUE_FIRST = deferred(rf"\n[ *•-]*+(?:{CURRENCY} ?)?[\d.,]++ [^\n]*+\Z")
"""In "700.00 Net 731.25 Total 31.25 Tax" each label follows its value."""
_ANOTHER_WORD = deferred(r"\bsub[ -]?\Z", re.IGNORECASE)
_LINK = deferred(
    rf"""[*"']{{0,3}} (?:[ ]?\((?:{CURRENCY}|\w{{1,3}})\))?           # Total (EUR)
    (?: [ \t.*]{{0,80}}+ (?P<mark>[:=|\#]|[-–—][ ]|(?:</b>)?</t[dh]>)
      | (?P<verb>[ ](?:is|was|are|of|on|came[ ]to|comes[ ]to)\b) )?
    (?:[ \t*"'|]|\.\.+|\.(?=[ ])|</?(?:b|t[dh])>){{0,200}}+
    (?P<below>\n[ \t]{{0,80}})?
    """,
    re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Labelled:
    readings: list[Mention]
    exact: bool
    in_a_form: bool
    """It opens a line, a cell or the next pair. In prose a name may be used for anything."""
    after: Decimal | None = None
    """A bare count that stands just before the label."""


@dataclass(frozen=True, slots=True)
class Label:
    end: int
    value_start: int
    is_unqualified: bool
    is_in_a_form: bool
    is_marked: bool
    """A colon, a cell's edge or a verb leads to the value."""
    is_above: bool
    after: Decimal | None = None

    def giving(self, readings: list[Mention], *, directly: bool) -> Labelled:
        if not directly:
            return Labelled(readings, exact=False, in_a_form=False)
        return Labelled(readings, self.is_unqualified, self.is_in_a_form, self.after)


def labels_in(passage: Passage, field: Field) -> list[Label]:
    """None at all if there are too many to rule out a rival."""
    names = names_of(field)
    spans = [s for name in names for s in islice(passage.tokens.spans_of(name), _MOST_LABELS + 1)]
    longest = dict(sorted(s for s in spans if _ONE_PHRASE.fullmatch(passage.text, *s)))
    if len(spans) > _MOST_LABELS:
        return []
    return [label for span in longest.items() if (label := _label(passage.text, *span))]


def names_of(field: Field) -> set[str]:
    return {name for label in field.labels for name in _forms(label, field.unit)}


def _label(text: str, start: int, end: int) -> Label | None:
    before = text[start - _LOOK_BACK : start] if start >= _LOOK_BACK else "\n" + text[:start]
    if before.endswith(("<", "</")) and text.startswith(">", end):
        is_opening = before.endswith("<")
        return _element(end) if is_opening else None
    link = _LINK.match(text, end)
    assert link  # It matches the empty string.
    alone = not before.rpartition("\n")[2].strip(" *#")
    if _ANOTHER_WORD.search(before) or (link["below"] and not (link["mark"] == ":" or alone)):
        return None  # Or the head of a table's last column, or the end of a sentence.
    opens_a_cell = bool(_OPENS_A_CELL.search(before))
    pair = None if link["verb"] or link["below"] else _AFTER_A_PAIR.search(before)
    line = text[start - _LINE_START : start] if start >= _LINE_START else "\n" + text[:start]
    if pair and not link["mark"] and _VALUE_FIRST.search(line):
        pair = None
    count = pair and _COUNT.fullmatch(pair["figure"] or "")
    ends_a_sentence = link[0].startswith(". ") and not link["mark"] and end - start > 3
    unqualified = opens_a_cell or bool(_OPENS_A_PHRASE.search(before))
    return Label(
        end,
        link.end(),
        is_unqualified=unqualified and not (ends_a_sentence and not opens_a_cell),
        is_in_a_form=(opens_a_cell and not link["verb"]) or bool(pair and not count),
        is_marked=bool(link["mark"] or link["verb"]),
        is_above=bool(link["below"]),
        after=Decimal(count[0]) if count else None,
    )


def _element(end: int) -> Label:
    """As in <total>120</total>."""
    return Label(
        end, end + 1, is_unqualified=True, is_in_a_form=True, is_marked=True, is_above=False
    )


def _forms(label: str, unit: str) -> list[str]:
    """invoice_no is "Invoice" or "Invoice number" too, and dose_mg is "Dose"."""
    parts = [part for word in split_name(in_plain_forms(label[:100])) for part in word.split()]
    strong = " ".join(part for part in parts if part not in _WEAK_WORDS and part != unit)
    endings = ("", *_NUMBERING) if parts and parts[-1] in _NUMBERING else ("",)
    return [label, *(f"{strong} {ending}".strip() for ending in endings if strong)]
