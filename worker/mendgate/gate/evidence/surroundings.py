"""What stands around a value in the source: another field's label, or a word that changes it.

Whatever is not known to be harmless counts against the value.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice

from mendgate.gate.evidence.fields import NUMBERING, Field
from mendgate.gate.evidence.kinds import Kind, kind_of
from mendgate.gate.evidence.passage import Passage
from mendgate.gate.evidence.tables import Span
from mendgate.gate.evidence.tokens import words_in
from mendgate.reading.mentions import Mention
from mendgate.reading.units import Unit, converted, unit_named, units_in
from mendgate.values.exact import Json
from mendgate.values.patterns import deferred

GLUE = frozenset({"the", "a", "an", "its", "your", "our", "and", "of", "on", "at", "in", "s"})
_NEAR = 200
_MOST_PLACES = 20
_LONGEST_LABEL = 4

_CLAUSE = deferred(r"(?:(?![\n|\t;。]|  |[.!?](?:\s|\Z)|,(?! ?(?:per|each)\b)).){0,80}")
_SET_APART = deferred(r"(?m)[ \t|]{1,40}+([A-Z]{1,3})(?= *(?:[|\t]|$))|, ([^\W\d]+)\.?$")
"""A mark in a column of its own, or one last word: "41.20 | DR" and "41.20, overdrawn"."""
_NEXT_PAIR = deferred(r"[ /·•&]*[^\W\d][\w .]{0,20}[:=]")
_GOES_ON = frozenset({"and", "for", "to", "on", "at", "by", "from", "with", "is", "was", "only"})
_RATE = deferred(r"(?i)(?:\b(?:per(?! cent)|each|every|an?)\b|/) ?(\w*)")
_UNIT = deferred(r" ?(%|per cent|°?[^\W\d_]+)")
_SIGN_MARK = deferred(r"(?i)(?:[CD]R| [-−])\Z")
_SECOND_TERM = deferred(r"(?: ?[a-zµ%]{1,3})?(?: [a-zà]{1,5} | ?[–—~〜+×±-] ?)\W?\d")
"""What follows the 5 in "5 to 10 mg", "5 mg oder 10 mg" or "5 × 2", in any language."""
_SECOND_DATE = deferred(r" (?:to|until|[-–]) \d{1,4}[-/. ]")
_HEDGE = deferred(
    r"(?i)\b(?:about|around|approx\w*\.?|up to|over|under|least|most|than|minus|not|from"
    r"|by|until|before|after) \W?\Z|\d ?[x×] ?\Z|: ?[-−] \Z|[△▲▽▼~≈±] ?\W?\Z"
)
_COUNTING = frozenset({"quantity", "qty", "count", "number", "num"})
_LENGTHS = frozenset({"length", "height", "width", "depth", "distance", "altitude", "elevation"})
_COUNTED = frozenset({"pcs", "pieces", "units", "items", "people", "persons"})

_MARKED = deferred(r"([^\n|\t;,:=]*+)(?:(?<!\d):(?!//)|=)((?:(?![.!?] [A-Z])[^\n|\t:=]){0,40})\Z")
_IN_TWO_CELLS = deferred(r"\A\|?([^|\t]*+)[|\t][ *]*\Z")
_BY_A_VERB = deferred(r"(?i)(?:\A|\. |\bthe )((?:\w+ ){1,2})(?:is|was|are|were) \Z")
_ABOVE = deferred(
    r"(?:\A|\n)([^\n:]*+(?=:)|\w+ (?i:to|by|from)):?[ *]*\n(?:[^\n:]{1,60}+\n){0,3}\Z"
)
_OPENS_A_LINE = deferred(r"[A-Z][a-z]+ (?:\w+ )?")
_GOES_ON_AS_PROSE = deferred(r"(?: ?[^\W\d]+)?[.,;!?](?!\d)| [a-z]+ ")
_LAST_PHRASE = deferred(r"\d\S* |  |\w{4}\. ")
_FRAMING = frozenset({"document", "text", "input", "source", "context", "this", "following"})
"""A prompt's own label for all that it holds."""
_SELLER = "seller|supplier|vendor|merchant|sender|shipper|issuer|payee|lieferant|fournisseur"
_BUYER = r"buyer|customer|client|recipient|consignee|payer|kunde|cliente|(?:bill|ship|sold)\w* to"
_PARTY = deferred(rf"(?i)\b(?:(?P<seller>{_SELLER})|(?P<buyer>{_BUYER}))\b")
_HEADS = deferred(r"(?i)[ *:–-]*+\Z|(?: \w+)?[ *:]*+\n\n?(?:[^\n]{1,60}+\n){0,3}[^\n]*+\Z")
"""What lies between a party's label and a value on its line, or in the block below it."""
_CODE_TOKEN = deferred(r"(?<!\S)(?=\S{0,100}[\d@])\S++")
_MORE_OF_A_CODE = deferred(r" \S{0,18}\d")
_SHAPES = tuple(map(deferred, ("@", "://", r"(?:\d\W?){7}", r"[^\W\d]\S*\d|\d\S*[^\W\d]", "")))
"""Of an identifier: an address, a link, a long number, a code with letters, or any other."""


def is_unchanged(passage: Passage, mention: Mention, field: Field) -> bool:
    """The source puts nothing on a figure that makes it mean something else."""
    text = passage.text
    if mention.bound or _HEDGE.search(text, max(mention.start - 16, 0), mention.start):
        return False
    if not isinstance(mention.value, Decimal):
        return not _SECOND_DATE.match(text, mention.end)
    if _SIGN_MARK.search(text, mention.start, mention.end) or _SECOND_TERM.match(text, mention.end):
        return False
    clause = _CLAUSE.match(text, mention.end)
    assert clause  # It matches the empty string.
    after = clause[0]
    if apart := _SET_APART.match(text, mention.end):
        after = apart[1] or apart[2]
        mention = mention._replace(unit=mention.unit or after)
    return not _is_in_another_unit(passage, mention, field) and _is_harmless(after, field)


def _is_in_another_unit(passage: Passage, mention: Mention, field: Field) -> bool:
    """By a heading, such as "in thousands" or "All amounts in USD"."""
    apart, wanted = passage.units_apart, unit_named(field.unit)
    if any(unit.kind == "scale" for unit in apart - field.units):
        return True
    if unit_named(mention.unit):
        codes = re.findall(r"[A-Z]{3}", passage.text[mention.start : mention.end])  # $75 CAD
        return any(converted(Decimal(1), unit, field.unit) != 1 for unit in (mention.unit, *codes))
    alike = {unit for unit in apart if wanted and unit.kind == wanted.kind == "money"}
    return bool(alike - {wanted})


def _is_harmless(after: str, field: Field) -> bool:
    """Of the words that follow a number in its clause. The first may be its unit."""
    if _NEXT_PAIR.match(after):
        after = after.split(maxsplit=1)[0] if re.match(r" ?\w+ \w+ ?[:=]", after) else ""
    own = _UNIT.match(after)
    if own and (unit := unit_named(own[1])):
        if not fits_the_field(unit, field):
            return False
        after = after[own.end() :]
    if rate := _RATE.search(after):
        per, word = unit_named(rate[1]), rate[1].casefold() or "unit"
        is_a_concentration = bool(per and per.kind == "volume" and not field.unit)
        return is_a_concentration or per in field.units or word in field.own_words
    words = words_in(after)
    if not words or words[0] in field.described_words or not _COUNTING.isdisjoint(field.own_words):
        return "dozen" not in words
    if words[0] in ("incl", "including", "inkl"):
        return "total" in field.own_words
    if words[0] in _COUNTED:
        return "number" not in field.types
    return words[0] in _GOES_ON and units_in(" ".join(words)) <= field.units


def fits_the_field(unit: Unit, field: Field) -> bool:
    """A field must ask for a unit that may be a rate or a scale: "12 monthly", "8%", "$3m"."""
    if unit in field.units or unit == unit_named(field.unit):
        return True
    if unit.kind == "share":
        return "rate" in field.own_words
    if unit.name == "m":
        return not _LENGTHS.isdisjoint(field.own_words)
    is_an_age = unit.name == "year" and "age" in field.own_words
    return is_an_age or unit.kind not in ("time", "calendar")


def has_another_label(passage: Passage, mention: Mention, field: Field, kind: Kind) -> bool:
    """Its label has a word that neither the field's names nor its description have."""
    if _is_the_other_partys(passage.text[max(mention.start - _NEAR, 0) : mention.start], field):
        return True
    words = words_in(_LAST_PHRASE.split(_label_of(passage.text, mention, kind))[-1])
    if len(words) > _LONGEST_LABEL or not _FRAMING.isdisjoint(words):
        return False
    own = field.described_words | GLUE | NUMBERING | {"name", "date", "amount", "value"}
    return any(own.isdisjoint((w, w + "s", w[:-1])) and not unit_named(w) for w in words)


def _is_the_other_partys(before: str, field: Field) -> bool:
    """A heading without a colon looks like any other line, so only its word can warn of it."""
    own = {party.lastgroup for word in field.own_words if (party := _PARTY.fullmatch(word))}
    nearest = [*_PARTY.finditer(before)][-1:] if own else []
    return any(p.lastgroup not in own and _HEADS.match(before, p.end()) for p in nearest)


def _label_of(text: str, mention: Mention, kind: Kind) -> str:
    above, _, lead = text[max(mention.start - _NEAR, 0) : mention.start].rpartition("\n")
    if label := _MARKED.search(lead) or _IN_TWO_CELLS.search(lead) or _BY_A_VERB.search(lead):
        return label[1]
    if not words_in(lead):
        label = _ABOVE.search(f"{above}\n")
        return label[1] if label else ""
    # A form may leave out the colon: "Milk 1.15", or "Sold to Moss Cafe".
    rest = text[mention.end : mention.end + _NEAR].partition("\n")[0]
    if kind is Kind.TEXT:
        return lead if not words_in(rest) and _OPENS_A_LINE.fullmatch(lead) else ""
    is_long = len(lead.split()) > 1 or (kind is Kind.NUMBER and len(rest.split()) > 1)
    is_prose = "," in lead or (is_long and _GOES_ON_AS_PROSE.match(rest))
    return "" if is_prose else lead


def only_figure(passage: Passage, value: Json, field: Field) -> Mention | None:
    """Its place, if the passage has no other figure of its kind, and nothing speaks against it."""
    kind = kind_of(value, field)
    places = list(islice(passage.find(value, field), _MOST_PLACES))
    figures = [(m.start, m.end) for m in places if not _is_in_a_date(passage, m.start, kind)]
    alone = figures and all(
        any(start < own_end and own_start < end for own_start, own_end in figures)
        for start, end in _figures_like(passage, places[0], value, field)
    )
    if alone and all(
        is_unchanged(passage, m, field)
        and not has_another_label(passage, m, field, kind)
        and (kind is not Kind.CODE or not _MORE_OF_A_CODE.match(passage.text, m.end))
        for m in places
    ):
        return places[0]
    return None


def _figures_like(passage: Passage, own: Mention, value: Json, field: Field) -> Iterator[Span]:
    """A weight is of one kind with other weights, and a long number with other long ones."""
    kind, measure = kind_of(value, field), _measure(field.unit)
    written = _quantity(passage, own) if kind is Kind.CODE else None
    if written:  # Such as "20 min", whose unit is a part of the value.
        like = _measure(written.unit) or written.unit
        spans = (m[:2] for m in passage.numbers if (_measure(m.unit) or m.unit) == like)
    elif kind is Kind.CODE:
        shape = _shape(value)
        spans = (t.span() for t in _CODE_TOKEN.finditer(passage.text) if shape.search(t[0]))
    elif kind is Kind.NUMBER and measure and measure == _measure(own.unit):
        spans = (m[:2] for m in passage.numbers if _measure(m.unit) == measure)
    else:
        spans = (m[:2] for m in (passage.dates if kind is Kind.DATE else passage.numbers))
    return (span for span in spans if not _is_in_a_date(passage, span[0], kind))


def _quantity(passage: Passage, place: Mention) -> Mention | None:
    """The number that a text consists of, with its unit."""
    inside = (m for m in passage.numbers if m.start < place.end and place.start < m.end)
    number, *more = [*inside] or [place]
    unit = passage.text[number.end : place.end].strip()
    return number if unit and unit == number.unit and not more else None


def _shape(code: str) -> re.Pattern[str]:
    return next(shape for shape in _SHAPES if shape.search(code))


def _measure(unit: str) -> str | None:
    """Amounts of money often leave their currency out, so it sets none apart."""
    known = unit_named(unit)
    return known.kind if known and known.kind not in ("money", "scale") else None


def _is_in_a_date(passage: Passage, at: int, kind: Kind) -> bool:
    after = bisect_right(passage.dates, at, key=lambda mention: mention.start)
    return kind is not Kind.DATE and after > 0 and at < passage.dates[after - 1].end
