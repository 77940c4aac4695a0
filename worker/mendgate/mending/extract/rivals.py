"""Words that offer a value in place of one of the answer's own. This needs no language.

A number, a date, an identifier or an enum member is a rival if the answer has one of its kind,
and not this one. Citations are left out first, and so is working that arrives at the answer, and a
number that is known to measure something else.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from math import prod

from mendgate.mending import phrases
from mendgate.mending.extract.measures import without_other_measures
from mendgate.mending.names import fold
from mendgate.reading.locales import month_names
from mendgate.reading.number_words import numbers_in_words
from mendgate.schema.graph import Graph
from mendgate.schema.places import Place
from mendgate.values.exact import Json
from mendgate.values.paths import leaves, values_under
from mendgate.values.patterns import deferred

_DIGITS = r"\d{1,30}+"
_DATE = (
    r"\d{4}[-/.年]\d\d?[-/.月]\d\d?(?:t[\d:.]{5,18}+z?)?|\d\d?[-/.]\d\d?[-/.]\d{4}"
    r"|\d\d?月\d\d?日|\d\d?:\d\d(?::\d\d)?"
)
_TOKEN = deferred(
    rf"""(?<![a-z\d_]) (?:
      (?P<link> https?://\S++ | ^[ *]{{0,8}}+ \d\d?[.)] (?=[ ]) )            # 1. opens a list item
    | (?P<date> {_DATE} ) (?!\d)
    | (?P<code> \+\d{{1,3}} (?=[\d ()-]{{9}}) (?!(?:[ ]\d{{3}})++(?![ -]?\d))
                  (?:[ -]\(?\d{{1,8}}+\)?){{2,6}}+                           # +47 22 55 01 00
              | [a-z][\w.+-]{{0,60}}+ @ [\w-]++ (?:\.[a-z]++)++              # ann@shop.example
              | (?:[a-z]{{1,12}}+[-_]?+){{1,3}}+ \d (?:[a-z\d]|[-_](?=[a-z\d])){{0,60}}+ )  # HB-310
    | (?P<number> (?:(?<![\w)\]-])-)? {_DIGITS}
                  (?: [.,']{_DIGITS} | [ ]\d{{3}}(?!\d) ){{0,8}}+ ) (?P<percent> [ ]?% )?
    )""",
    re.VERBOSE | re.MULTILINE,
)
_NUMERAL = deferred(r"-?[0-9]{1,30}(?:\.[0-9]{1,30})?")
_RESULT = deferred(r"[=→][^\w-]{0,6}\Z")
_RATE = deferred("rate|percent|pct|discount|share")
_RESTATED = deferred(
    r"""\b(\w++) ["'`*]{0,3}+ [ ]? (?: : | = | is\b ) [ *`$]{0,4}+
    (?: "([^"\n]{1,80}+)"
      | (-?[0-9]++(?:\.[0-9]++)?+) (?! [.,]?[0-9] | [ ]?[-+*/×x][ ]?[0-9(] )  # not working
      | (true|false)\b )""",
    re.VERBOSE,
)
_DENIED = deferred(
    r"""\b(?: (?:is[ ]not|isn't|was[ ]not|wasn't) [ ] (?P<flag>\w++)
            | (?P<field>\w++) [ ]is[ ] (?P<name> [A-Z][a-z]++ (?:[ ][A-Z]\w++){1,4}+ ) )""",
    re.VERBOSE,
)
_WORD = deferred(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]++\+*+")
_LONGEST_RESTATED = 200
_LETTERS = deferred(r"[^\W\d]++")
_YEARS = range(1900, 2100)
_MANY = 3
_LARGEST_IN_PROSE = 12


def offers_rival(words: str, value: Json, place: Place, whole: Json) -> bool:
    """`value` stands at `place`, and is `whole` or a part of it."""
    said = phrases.without("courtesies", phrases.matchable(words))
    if not said.strip(" \t\r\n.!`"):
        return False
    if _names_other_member(said, words, value, place) or _restates_field(said, value):
        return True
    if _denies_field(words, value):
        return True
    if not _offers_token(said := _in_digits(said), value, whole):
        return False
    related = without_other_measures(said, value, place)
    return related == said or _offers_token(related, value, whole)


def _in_digits(said: str) -> str:
    """Small numbers stay words: "one of the two" offers nothing."""
    pieces: list[str] = []
    at = 0
    for match, number in numbers_in_words(said):
        if number > _LARGEST_IN_PROSE:
            pieces += said[at : match.start()], str(number)
            at = match.end()
    return "".join(pieces) + said[at:]


def _offers_token(said: str, value: Json, whole: Json) -> bool:
    tokens = [token for token in _TOKEN.finditer(said) if not token["link"]]
    if not tokens:
        return False
    own = _Values(value)
    held = own if whole is value else _Values(whole)
    return (
        any(own.has_shape_of(t["code"]) and not held.has_code(t["code"]) for t in tokens)
        or _offers_date(tokens, own, held)
        or _offers_number(said, tokens, own, held)
    )


class _Values:
    """The numbers, dates and identifiers of a value."""

    def __init__(self, value: Json) -> None:
        self.numbers: set[Decimal] = set()
        self.has_rate = False
        self.texts: list[str] = []
        for path, leaf in leaves(value):
            if type(leaf) in (int, Decimal) or (type(leaf) is str and _NUMERAL.fullmatch(leaf)):
                self.numbers.add(Decimal(leaf))
                self.has_rate |= not path or bool(_RATE.search(str(path[-1]).lower()))
            elif type(leaf) is str:
                self.texts.append(leaf)
        short = (phrases.matchable(text) for text in self.texts if len(text) < _LONGEST_RESTATED)
        entire = [token for text in short if (token := _TOKEN.fullmatch(text))]
        self.shapes = {shape for token in entire if token["code"] for shape in _shapes(token[0])}
        self.dates = [token["date"] for token in entire if token["date"]]

    @cached_property
    def tokens(self) -> list[re.Match[str]]:
        return [token for text in self.texts for token in _TOKEN.finditer(phrases.matchable(text))]

    @cached_property
    def codes(self) -> set[str]:
        return {_bare(token[0]) for token in self.tokens}

    @cached_property
    def mentioned(self) -> set[Decimal]:
        return self.numbers | {number for token in self.tokens for number in _parts(token[0])}

    def has_shape_of(self, code: str | None) -> bool:
        return bool(code and not self.shapes.isdisjoint(_shapes(code)))

    def has_code(self, code: str) -> bool:
        return _bare(code) in self.codes


def _offers_date(tokens: list[re.Match[str]], own: _Values, held: _Values) -> bool:
    if not own.dates:
        return False
    dates = [token["date"] for token in held.tokens if token["date"]][:100]
    timed = any(":" in date for date in own.dates)
    for token in tokens:
        if token["date"] and (timed or ":" not in token["date"][:3]):
            if not any(_may_be_same_date(token["date"], date) for date in dates):
                return True
        elif token["number"] and token["number"].isdecimal() and _is_other_date(token, own, held):
            return True
    return False


def _may_be_same_date(written: str, date: str) -> bool:
    """Only with the year first is the order of the day and the month known."""
    parts, own = _parts(written), _parts(date)
    if written[:4].isdecimal() and date[:4].isdecimal():
        return parts[:3] == own[:3]
    return set(own).issuperset(parts)


def _is_other_date(token: re.Match[str], own: _Values, held: _Values) -> bool:
    """Written with a month's name, a date shows as a day, a month or a year that is new."""
    number = int(token["number"])
    if number not in held.mentioned:
        return number in _YEARS or (0 < number <= 31 and not own.numbers)
    said = token.string
    beside = said[max(0, token.start() - 12) : token.start()].split()[-1:]
    beside += _LETTERS.findall(said[token.end() : token.end() + 20])[:2]
    months = {month for word in beside for month in _months().get(word, ())}
    return bool(months) and all(months.isdisjoint(_parts(date)[:3]) for date in own.dates[:100])


@cache
def _months() -> dict[str, frozenset[int]]:
    """Whole names only: "mar" and "set" are also words."""
    languages = ("en", "de", "fr", "es", "pt", "it", "nl")
    names = (item for language in languages for item in month_names(language).items())
    return {name: months for name, months in names if len(name) > 3}


def _offers_number(said: str, tokens: list[re.Match[str]], own: _Values, held: _Values) -> bool:
    if not own.numbers:
        return False
    # Unless the answer has a number of that size, 2026 is a year.
    counts_years = any(200 <= number <= 20_000 for number in own.numbers)
    numbers = [
        token
        for token in tokens
        if token["number"]
        and (own.has_rate or not token["percent"])
        and (counts_years or not re.fullmatch(r"(?:19|20)\d\d", token["number"]))
    ]
    is_own = [not held.numbers.isdisjoint(_readings(token)) for token in numbers]
    results = [bool(_RESULT.search(said, max(0, t.start() - 7), t.start())) for t in numbers]
    ending = [mine for mine, result in list(zip(is_own, results, strict=True))[-2:] if result]
    if ending and not ending[-1] and not (results[-2:] == [True, False] and _leads_on(numbers)):
        return True
    arrives = all(is_own) or ending[-1:] == [True]
    if arrives or (is_own[-1] and (any(results) or is_own.count(False) >= _MANY)):
        return False
    mentioned = all(not held.mentioned.isdisjoint(_readings(token)) for token in numbers)
    rates = [max(_readings(t), default=Decimal(0)) / 100 for t in tokens[:9] if t["percent"]]
    return not (mentioned or _make_up(said, numbers, is_own, own.numbers, rates))


def _leads_on(numbers: list[re.Match[str]]) -> bool:
    """In "3 × 20 = 60, so 80" the last result is a step. In "80 + 10 = 90, not 80" it is not."""
    return len(numbers) > 2 and all(n["number"] != numbers[-1]["number"] for n in numbers[:-1])


def _make_up(
    said: str,
    numbers: list[re.Match[str]],
    is_own: list[bool],
    targets: set[Decimal],
    rates: list[Decimal],
) -> bool:
    """Whether the other numbers are terms or factors of one of the answer's, as in "4 at 20"."""
    if len(numbers) > 8:
        return False
    values = [next(_readings(token), Decimal(0)) for token in numbers]
    others = [value for value, mine in zip(values, is_own, strict=True) if not mine]
    groups = [others, *([*others, v] for v, mine in zip(values, is_own, strict=True) if mine)]
    groups = [group for group in groups if len(group) > 1 and 0 not in group and 1 not in group]
    results = {Decimal(combine(group)) for group in groups for combine in (sum, prod)}
    if len(others) == 1:
        results |= {others[0] * (1 + sign * rate) for rate in rates for sign in (1, -1)}
    if len(others) > 2:
        results.add(others[0] * others[1] + sum(others[2:]))
    for (a, first), (b, second) in pairwise(zip(values, numbers, strict=True)):
        sign = said[first.end() : second.start()].strip(" $€£")
        if {a, b}.issuperset(others) and b and sign in ("-", "−", "/", "÷"):
            results.add(a - b if sign in "-−" else a / b)
    return not targets.isdisjoint(results)


def _readings(token: re.Match[str]) -> Iterator[Decimal]:
    """1.234,50 and 1,234.50 are one number, and 1,250 may be either of two."""
    written = token["number"].replace(" ", "").replace("'", "")
    for group, point in (",.", ".,"):
        whole, _, fraction = written.partition(point)
        if (fraction.isdecimal() or not fraction) and all(
            len(digits) == 3 for digits in whole.split(group)[1:]
        ):
            number = Decimal(f"{whole.replace(group, '')}.{fraction}")
            yield from (number, number / 100) if token["percent"] else (number,)


def _parts(written: str) -> list[Decimal]:
    pattern = r"\d+\.\d+|\d+" if written.count(".") == 1 else r"\d+"
    return [Decimal(digits) for digits in re.findall(pattern, written.replace(",", ""))]


def _bare(code: str) -> str:
    return re.sub(r"[-_ ()]", "", code)


def _shapes(code: str) -> tuple[str, ...]:
    """HB-310 is of a kind with hb7, by its letters, and with CN-42, by its layout."""
    if "@" in code or code[0] == "+":
        return ("@" if "@" in code else "+",)
    layout = re.sub(r"\d+", "0", re.sub(r"[a-z]+", "A", code))
    return re.sub(r"\d+", "0", _bare(code)), layout


def _restates_field(said: str, value: Json) -> bool:
    """Whether it gives a field another value, as in `so "total": 90` or `paid is false`."""
    if not (isinstance(value, dict) and (matches := [*_RESTATED.finditer(said)])):
        return False
    fields = {fold(key): held for key, held in value.items()}
    for match in matches:
        held, stated = fields.get(fold(match[1])), match[2] or match[3] or match[4]
        if held is None or isinstance(held, dict | list) or len(str(held)) > _LONGEST_RESTATED:
            continue
        written = phrases.matchable(str(held))
        if phrases.matchable(stated) != written and not (match[3] and _holds(written, stated)):
            return True
    return False


def _denies_field(words: str, value: Json) -> bool:
    """As "it is not furnished" does, or "the tenant is Kari Berg" of another tenant."""
    if not (isinstance(value, dict) and (matches := [*_DENIED.finditer(words)])):
        return False
    fields = {fold(key): held for key, held in value.items()}
    for match in matches:
        held = fields.get(fold(match["flag"] or match["field"]))
        is_name = isinstance(held, str) and held[:1].isupper() and len(held) < _LONGEST_RESTATED
        if held is True if match["flag"] else is_name and _is_another(match["name"], str(held)):
            return True
    return False


def _is_another(name: str, held: str) -> bool:
    name, held = name.casefold(), held.casefold()
    return name not in held and held not in name


def _holds(written: str, number: str) -> bool:
    return abs(Decimal(number)) in _parts(written)


def _names_other_member(said: str, words: str, value: Json, place: Place) -> bool:
    if _names_no_member(said, place):
        return False
    enums: dict[Place, None] = {}
    _find_enums(value, place, enums)
    said = _spaced(said)
    starts = set(said.split())
    # A short code such as "IN" or "A" is also a word, so it counts only in its own letter case.
    as_written = set(re.findall(r"[A-Za-z]++", words))
    named = {
        spaced
        for enum in enums
        for start in starts & _members(enum).keys()
        for member, spaced in _members(enum)[start]
        if (member in as_written if len(member) <= 3 and member.isupper() else spaced in said)
    }
    held = "".join(_spaced(leaf) for _, leaf in leaves(value) if named and isinstance(leaf, str))
    return any(member not in held for member in named)


def _names_no_member(said: str, place: Place) -> bool:
    """True if no word begins any enum member of the schema, which spares a walk of the value."""
    firsts = _first_words(place.parts[0].graph) if place.parts else frozenset()
    return not firsts or firsts.isdisjoint(_spaced(said).split())


@lru_cache(maxsize=512)
def _first_words(graph: Graph) -> frozenset[str]:
    listed = (
        m for enum in values_under("enum", graph.document) if type(enum) is list for m in enum
    )
    members = (m for m in (*listed, *values_under("const", graph.document)) if type(m) is str)
    return frozenset(word for member in members for word in _spaced(member).split()[:1])


@lru_cache(maxsize=1024)
def _members(enum: Place) -> dict[str, list[tuple[str, str]]]:
    """Each member as written and as `_spaced`, by its first word."""
    found: dict[str, list[tuple[str, str]]] = {}
    for member in enum.members or ():
        if isinstance(member, str) and any(map(str.isalpha, _spaced(member))):
            spaced = _spaced(member)
            found.setdefault(spaced.split()[0], []).append((member, spaced))
    return found


def _find_enums(value: Json, place: Place, found: dict[Place, None]) -> None:
    if isinstance(value, dict | list):
        for branch in place.possible(value)[:4]:
            for step, item in value.items() if isinstance(value, dict) else enumerate(value):
                _find_enums(item, branch.child(step), found)
    elif place.members:
        found[place] = None


def _spaced(text: str) -> str:
    """One space around each word, and around each character of a script that has no spaces."""
    return f" {' '.join(_WORD.findall(phrases.matchable(text)))} "
