"""What stands on a value in the source and may change it: a mark, a unit, a second value.

Whatever is not known to be harmless counts against the value.
"""

import re
from datetime import date
from decimal import Decimal

from mendgate.gate.evidence.fields import Field
from mendgate.gate.evidence.passage import Passage, starting_between
from mendgate.gate.evidence.tokens import words_in
from mendgate.reading.dates import WEEKDAYS
from mendgate.reading.mentions import Mention
from mendgate.reading.numbers import CURRENCY
from mendgate.reading.units import Unit, converted, measure_of, unit_named, units_in
from mendgate.values.patterns import deferred

GLUE = frozenset({"the", "a", "an", "its", "your", "our", "and", "of", "on", "at", "in", "s"})

_CLAUSE = deferred(r"(?:(?![|\t;。]|  |[.!](?:\s|\Z)|[,\n](?! ?(?:per|each)\b))(?s:.)){0,80}")
_IN_A_FORM = deferred(r"[:=|\t][ *]*(?:[a-z]+ )?\Z")
_NEXT_CELL = deferred(r"[ \t|]{1,40}+([^\s|]{1,12})(?= *(?:[|\t\n]|  |\Z))")
_LAST_WORD = deferred(r"(?m), ([^\W\d]+)\.?$")
_AFTERTHOUGHT = deferred(
    r"(?mi)[,;] (?!of which|thank|please|pa(?:id|yable) (?:by|to) )"
    r"([^:=\n|\t\"]{1,80}?)(?:$|\.(?!\d)|[|\t]|  )"
)
"""In a form, words without a label of their own are said of the value before them."""
_NEXT_PAIR = deferred(r"[ /·•&]*[^\W\d][\w .]{0,20}[:=]")
_BARE_LABEL = deferred(r"(?i)[,;]? \(?(?!(?:or|for|per|every|plus|to) )(?:[^\W\d]+ ){1,2}(?=\W?\d)")
_PAIR_ENDS = deferred(r"(?m)(?: ?[^\W\d]+(?: \d\d?(?=\)))?)?\)?(?:$|[.|\t]|  )")
_GOES_ON = frozenset({"and", "for", "to", "on", "at", "by", "from", "with", "is", "was"})
_RATE = deferred(r"(?i)(?:\b(?:per(?! cent)|each|every|an?)\b|/) ?(\w*)")
_UNIT = deferred(r" ?(%|per cent|°?[^\W\d_]+)")
_SIGN_MARK = deferred(r"(?i)(?:[CD]R| [-−])\Z|(?<![,.])[-−–] ")
_SECOND_TERM = deferred(r"(?: ?[a-zµ%]{1,3})?(?: [a-zà]{1,5} | ?[^\w\s.,;|()%]{1,2} ?)\W?\d")
"""What follows the 5 in "5 to 10 mg", "5 mg oder 10 mg" or "5 × 2", in any language."""
_SECOND_DATE = deferred(r" (?:(?!at)[a-z]{2,5}|[^\w\s|]{1,2}) \d{1,4}(?:[-/.]\d+[-/.]| \w+ \d)")
_A_TIME = deferred(r"(?i)[\W\d]{0,9}(?:at |t)?\d\d?(?:[:.h]\d\d| ?[ap]\.?m)| \(\d+ ?\w*\)\Z")
_MARK = deferred(r"""[^\w\s:=|.,;!*"'`‘’“”«»()\[\]{}/\\\-–—…·•]|!=|\*{3}|\[ ?\]""")
_ZONE = deferred(r"(?<=:\d\d)\+\d\d")
_A_FOOTNOTE = deferred(r"\*(?!\*)")
_ON_ANY_FIGURE = frozenset("%°#&@$€£¥")
_OF_A_LAB = frozenset({"h", "l", "high", "low", "normal", "ref", "reference", "range"})
_HEDGE = deferred(
    r"(?i)\b(?:about|around|approx\w*\.?|up to|over|under|least|most|than|minus|not|from"
    r"|by|until|before|after) \W?\Z|\d ?[x×] ?\Z|[△▲▽▼~≈±] ?\W?\Z"
)
_LOOSE_SIGN = deferred(rf"(?:[:=|]|\S(?:\t|  )|{CURRENCY})[ \t]*+[-−–—(] *+(?:{CURRENCY} *+)?\Z")
"""A dash or a bracket in a figure's own cell, which is too far from it to be read as its sign."""
_COUNTING = frozenset({"quantity", "qty", "count", "number", "num"})
_LENGTHS = frozenset({"length", "height", "width", "depth", "distance", "altitude", "elevation"})
_COUNTED = frozenset({"pcs", "pieces", "units", "items", "people", "persons"})


def marks_in(text: str) -> set[str]:
    """The signs that are more than layout or punctuation: ?, ≠, ~~, an empty box, a mask."""
    return set(_MARK.findall(text))


def keeps_marks(value: str, written: str) -> bool:
    return marks_in(written) <= marks_in(value)


def is_unchanged(passage: Passage, mention: Mention, field: Field) -> bool:
    """The source puts nothing on a figure that makes it mean something else."""
    text, end = passage.text, mention.end
    if mention.bound or _HEDGE.search(text, max(mention.start - 16, 0), mention.start):
        return False
    is_a_number = isinstance(mention.value, Decimal)
    if is_a_number and _LOOSE_SIGN.search(text, max(mention.start - 80, 0), mention.start):
        return False
    if not isinstance(mention.value, Decimal | date):
        return not (_SECOND_TERM if str(mention.value).isdigit() else _SECOND_DATE).match(text, end)
    clause, in_a_form = _CLAUSE.match(text, end), is_in_a_form(text, mention.start)
    assert clause  # It matches the empty string.
    more = _AFTERTHOUGHT.match(text, clause.end()) if in_a_form else None
    if more and starts_another_pair(passage, clause.end(), mention):
        more = None
    after = f"{clause[0]} {more[1]}" if more else clause[0]
    next_to_it = _ZONE.sub("", after).partition(" (")[0][:12]
    if _A_FOOTNOTE.match(after) or marks_in(next_to_it) - _ON_ANY_FIGURE:
        return False
    if isinstance(mention.value, date):
        is_followed = _NEXT_PAIR.match(after) or starts_another_pair(passage, end, mention)
        is_all = only_says_when(after) or is_followed
        goes_on = not in_a_form and not after.startswith(" (")
        return bool(is_all or goes_on) and not _SECOND_DATE.match(text, end)
    if _SIGN_MARK.search(text, mention.start, end) or _SECOND_TERM.match(text, end):
        return False
    if apart := _set_apart(text, end):
        after, mention = apart, mention._replace(unit=mention.unit or apart.partition("/")[0])
    return _is_harmless(after, field, in_a_form) and not _is_in_another_unit(
        passage, mention, field
    )


def starts_another_pair(passage: Passage, at: int, own: Mention) -> bool:
    """A label without a colon, and a figure that is no rival to `own`: "120, due 1 May 2027"."""
    if not (label := _BARE_LABEL.match(passage.text, at)):
        return False
    start, is_a_date = label.end(), isinstance(own.value, date)
    dates = starting_between(passage.dates, start, start + 2)
    figures = dates or starting_between(passage.numbers, start, start + 2)
    if not (figures and _PAIR_ENDS.match(passage.text, max(m.end for m in figures))):
        return False
    if dates:
        return not is_a_date
    if isinstance(own.value, str):  # A small count, unlike the end of the identifier: "(page 1)".
        count, ending = figures[0].end - start, re.split(r"\D", own.value)[-1]
        return len(label[0].split()) < 3 and count < min(len(ending), 3)
    is_a_term = measure_of(figures[0].unit) in ("time", "calendar")
    return measure_of(own.unit) == "money" if is_a_term else is_a_date


def only_says_when(after: str) -> bool:
    """What follows a date is at most its time of day, its weekday or an age."""
    return WEEKDAYS.issuperset(words_in(after)) or bool(_A_TIME.match(after))


def _set_apart(text: str, end: int) -> str:
    """A unit or a mark in a column of its own, or one last word: "41.20 | DR", "9, overdrawn"."""
    cell, word = _NEXT_CELL.match(text, end), _LAST_WORD.match(text, end)
    if cell and (re.fullmatch("[A-Z]{1,3}", cell[1]) or unit_named(cell[1].partition("/")[0])):
        return cell[1]
    return word[1] if word else ""


def is_in_a_form(text: str, start: int) -> bool:
    """There all of a cell is about its value, whereas a sentence goes on to other things."""
    return bool(_IN_A_FORM.search(text, max(start - 12, 0), start))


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


def _is_harmless(after: str, field: Field, in_a_form: bool) -> bool:
    """Of the words that follow a number in its clause. The first may be its unit."""
    if _NEXT_PAIR.match(after):
        after = after.split(maxsplit=1)[0] if re.match(r" ?\w+ \w+ ?[:=]", after) else ""
    own = _UNIT.match(after)
    if own and (unit := unit_named(own[1])):
        if not fits_the_field(unit, field):
            return False
        after = after[own.end() :]
    rate = _RATE.search(after)
    per = rate and unit_named(rate[1])
    if own and field.ratio and (unit_named(own[1]), per) != field.ratio:
        return False
    if rate and per and per.kind == "volume" and not field.unit:  # A concentration.
        return _OF_A_LAB.issuperset(words_in(after[rate.end() :])[:1])
    if rate:
        return per in field.units or (rate[1].casefold() or "unit") in field.own_words
    words = words_in(after)
    if not words or words[0] in field.described_words or not _COUNTING.isdisjoint(field.own_words):
        return "dozen" not in words and not (in_a_form and words and re.search(r"\d", after))
    if words[0] in ("incl", "including", "inkl"):
        return "total" in field.own_words
    if words[0] in _COUNTED:
        return "number" not in field.types
    goes_on = words == ["only"] or (words[0] in _GOES_ON and not in_a_form)
    return goes_on and units_in(" ".join(words)) <= field.units


def fits_the_field(unit: Unit, field: Field) -> bool:
    """A field must ask for a unit that may be a rate or a scale: "12 monthly", "8%", "$3m"."""
    if unit in field.units or unit == unit_named(field.unit):
        return True
    if unit.kind == "share":
        return "rate" in field.own_words and unit == unit_named("%")
    if unit.name == "m":
        return not _LENGTHS.isdisjoint(field.own_words)
    is_an_age = unit.name == "year" and "age" in field.own_words
    return is_an_age or unit.kind not in ("time", "calendar")
