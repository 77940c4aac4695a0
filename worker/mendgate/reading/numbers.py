"""The numbers that a text mentions, in the spellings of any locale."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal

from mendgate.reading.locales import Conventions
from mendgate.reading.mentions import Mention, matches_in, stretches_around
from mendgate.reading.number_words import numbers_in_words
from mendgate.reading.units import PER_BODY
from mendgate.values.exact import Json, loads
from mendgate.values.patterns import deferred

CURRENCY = (
    r"(?:[A-Z]{0,2}[$£¥฿₠-₿]|USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|NZD|SGD|HKD|MYR|SEK|NOK"
    r"|DKK|PLN|CZK|BRL|MXN|ZAR|AED|RM|Rs\.?|Rp\.?|Fr\.|kr\.?|zł|円|元)"
)
_LONGEST = 60

_NUMERAL = deferred(
    r"""
      (?P<spaced> [1-9]\d{0,2} (?:[ ]\d{3}(?!\d)){1,6} (?:[.,]\d+)?+ ) (?![-/:.,]\d)  # 2 400,00
    | \d++ (?:[.,'’]\d++)*+                                                          # 12'450.00
    """,
    re.VERBOSE,
)
_WHOLE_NUMERAL = deferred(r"([-−+]?)(?!0[0-9])([0-9](?:[0-9]|[.,' ][0-9]){0,28})")
_BEFORE = deferred(
    rf"""
    (?P<bound> (?:[<≤≥~≈]|(?<![^\s"':(])(?<![\w;%]["'])>) =?[ ]? )?  # <0.3
    (?P<bracket> \( )?
    (?P<minus> (?<![^\W_])[-−–] | [△▲] )?
    (?P<either> (?: (?<=\|) | (?<=[:|][ ]|\S\t) ) [-−–][ ] )?    # A sign, or only a dash
    (?P<currency> (?<![A-Za-z]){CURRENCY}[ ]? )?
    (?P<inner> (?<![^\W\d_A-Z])[-−(] )?                         # $-5, EUR (5.00)
    (?P<point> (?<![\w.)])\. )?                                 # .50
    \Z""",
    re.VERBOSE,
)
_BARE = deferred(r"(?:[\n\t|]|[\d|:,a-oqt-z ] )\Z")
"""No sign or currency can end so, which spares most numerals a search for one."""
_AFTER = deferred(
    rf"""
    (?:[.,][-–]{{1,2}})?                                        # 120,-
    (?P<scale> (?:[kKM]|bn|Mio|Mrd)\b | [ ]?[万億亿]
        | [ ](?i:thousand|millions?|billions?|lakhs?|crores?|mio|mrd|millionen)\b )?
    (?P<currency> [ ]?{CURRENCY}(?![A-Za-z]) )?
    (?P<bracket> \) )?
    (?P<minus> [-−–](?![^\s|]) )?                               # 250.00-
    (?P<either> [ ]?(?i:[CD]R)\b | [ ][-−](?=[ ]*+(?:[\n|]|\Z)) )?  # A sign by some conventions
    (?=[ ]?(?P<unit> %|per[ ]cent\b|°?[^\W\d_]{{1,12}} )
        (?P<per_body> (?:[ ]?/[ ]?|[ ]per[ ]) (?:kg|m[2²]|lb)\b )? )?     # 5 mg/kg
    """,
    re.VERBOSE,
)
# A numeral that is part of an identifier, a date, a time, a range or a fraction.
_JOINED_BEFORE = deferred(r"(?:[A-Za-z\d][-/]|\d[:–]|[_^])\Z")
_JOINED_AFTER = deferred(r"[-–/:]\d|(?![xX]\d)[A-Za-z]{1,8}\d| ?[¼-¾⅐-⅞]|[²³¹⁰-⁹^]| \d/\d\b")
_GLUED_TO_A_WORD = deferred(r"(?:[A-WYZa-wyz]|[A-Za-z][xX])\Z")
_PROSE_GOES_ON = deferred(r"[.,;]| [a-z]")
_SCALES = {"k": 3, "thousand": 3, "万": 4, "lakh": 5, "crore": 7, "億": 8, "亿": 8}
_SCALES |= dict.fromkeys(("m", "mio", "million", "millionen"), 6)
_SCALES |= dict.fromkeys(("bn", "mrd", "billion"), 9)

# Each numeral's shape, by its decimal mark. Groups of two are India's.
_SHAPES = {
    ".": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:(?:,\d\d)*|(?:[,'’ ]\d{3})*)[,'’ ]\d{3})(?:\.\d+)?"),
    ",": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[.'’ ]\d{3})+)(?:,\d+)?"),
}
_AMOUNT = deferred(r"[.,]\d\d\Z")
_SHOWS_MARK = deferred(r"(?<![\d.,/-])\d[\d.,']{0,30}?([.,])\d\d(?![\d/-]|[.,]\d)")

_MAY_BE_OTHER = deferred(r"[\d¼-¾⅛-⅞](?:(?<!\d)|/\d|[eE][+-]?\d)")
_END = r"((?!0\d)\d{1,9}+(?:[.,]\d{1,3}+){0,3}+)"
_RANGE = deferred(rf"(?<![\w./:,–-]){_END}[-–]{_END}(?![-–/:]\w)(?= ?(%|[^\W\d_]{{1,12}})|)")
_RATIO = deferred(r"(?<![\w./-])(\d{1,3})/(\d{2,3})(?![\d/-]|[.,]\d)")
_FRACTION = deferred(
    r"(?<![\w./-])(?:(\d{1,3}) ?)?(?:([¼-¾⅛-⅞])|(?<!\d)([1357])/([248])(?![\d/-]|[.,]\d))"
)
_EXPONENT = deferred(r"(?<![\w.-])(?:-?\d\.\d{1,20}[eE][+-]?\d\d?|\de-\d\d?)\b")


def decimal_mark_in(text: str) -> str | None:
    """The mark that all the text's amounts use, if they agree."""
    marks = set(_SHOWS_MARK.findall(text))
    return marks.pop() if len(marks) == 1 else None


def is_numeral(text: str) -> bool:
    """Whether it is one number's digits, in the spelling of any locale."""
    return bool(_values(text, None))


def number_written_for(text: str, locale: Conventions) -> Json:
    """The number that is all of the text. None unless its marks are the locale's: 12.50 is no
    German number. A unit or a currency is not dropped.
    """
    written = _WHOLE_NUMERAL.fullmatch(re.sub(r"\s", " ", text.strip()).replace("’", "'"))
    group_mark = " " if locale.group_mark.isspace() else locale.group_mark.replace("’", "'")
    if not written or written[2].strip(f"0123456789{locale.decimal_mark}{group_mark}"):
        return None
    if not _SHAPES[locale.decimal_mark].fullmatch(written[2]):
        return None
    sign = "-" if written[1] in ("-", "−") else ""
    return loads((sign + _values(written[2], locale.decimal_mark)[0]).encode())


def numbers_in(text: str, decimal_mark: str | None) -> list[Mention]:
    """In the text's order. `decimal_mark` settles a spelling such as 1.250."""
    return sorted(each_number_in(text, decimal_mark), key=lambda mention: mention.start)


def each_number_in(text: str, decimal_mark: str | None) -> Iterator[Mention]:
    """In no order, and read only as far as they are asked for."""
    for match in _NUMERAL.finditer(text):
        yield from _read(text, match, decimal_mark)
    yield from _in_other_notations(text)
    yield from _ends_of_ranges(text, decimal_mark)
    for match, value in numbers_in_words(text):
        yield Mention(*match.span(), Decimal(value), unit=match[1] or "")


def _read(text: str, match: re.Match[str], mark: str | None) -> Iterator[Mention]:
    numeral, (start, end) = match[0], match.span()
    if _JOINED_AFTER.match(text, end):
        return
    lead = text[max(start - 2, 0) : start]
    before = _BEFORE.search(text, start if _BARE.search(lead) else max(start - 10, 0), start)
    after = _AFTER.match(text, end)
    assert before and after  # Both match the empty string.
    glued = _GLUED_TO_A_WORD.search(lead) and not _AMOUNT.search(numeral)
    if not before["currency"] and (glued or _JOINED_BEFORE.search(lead)):
        return
    values = _values("0." + numeral if before["point"] and numeral.isdigit() else numeral, mark)
    currency = (before["currency"] or after["currency"] or "").strip()
    is_money = bool(currency)
    if len(values) > 1 and "," in numeral and (before["currency"] or "")[-1:] in ("$", "£", "¥"):
        values = _values(numeral, ".")
    # Columns of a table can look like groups of digits: 2 100.00, or Toner,2,450 in CSV.
    is_spaced = bool(match["spaced"]) and " 0" not in numeral
    if is_spaced or ("," in numeral and (not values or lead.endswith(","))):
        yield from _parts(numeral, start, " " if is_spaced else ",", mark, sure=not values)
    sure = len(values) == 1 and not (is_spaced and not is_money and "," not in numeral)
    scale = _SCALES.get((after["scale"] or "").strip().lower().removesuffix("s"), 0)
    signs = _signs(text, before, after, is_amount=is_money or not numeral.isdigit())
    sure = sure and len(signs) == 1
    unit = PER_BODY if after["per_body"] else currency or after["unit"] or ""
    for value in values:
        for negative in signs:
            exact = Decimal(f"{'-' * negative}{value}E{scale}")
            yield Mention(
                before.start(), after.end(), exact, sure, unit, bound=bool(before["bound"])
            )


def _values(numeral: str, mark: str | None) -> list[str]:
    """Its plain spelling under each decimal mark that fits."""
    if len(numeral) > _LONGEST:
        return []
    if numeral.isdigit():
        return [numeral]
    plain = {
        point: re.sub(f"[^\\d{point}]", "", numeral).replace(",", ".")
        for point, shape in _SHAPES.items()
        if shape.fullmatch(numeral)
    }
    return [plain[mark]] if mark in plain else list(dict.fromkeys(plain.values()))


def _signs(text: str, before: re.Match[str], after: re.Match[str], is_amount: bool) -> list[bool]:
    """For each reading, whether it is negative. Accountants put a loss in brackets."""
    if before["minus"] or before["inner"] in ("-", "−") or (after["minus"] and is_amount):
        return [True]
    if before["either"] or after["either"]:
        return [True, False]
    if not (after["bracket"] and is_amount and (before["bracket"] or before["inner"])):
        return [False]
    return [True, False] if _PROSE_GOES_ON.match(text, after.end()) else [True]


def _parts(
    numeral: str, start: int, separator: str, mark: str | None, *, sure: bool
) -> Iterator[Mention]:
    for piece in numeral.split(separator):
        values = _values(piece, mark)
        for value in values:
            alone = sure and len(values) == 1
            yield Mention(start, start + len(piece), Decimal(value), alone, part=True)
        start += len(piece) + 1


def _ends_of_ranges(text: str, mark: str | None) -> Iterator[Mention]:
    """Of 70-99. Two numbers that fall, or that have more joined to them, are a code or a date."""
    for match in _RANGE.finditer(text):
        lows, highs = ([Decimal(value) for value in _values(match[n], mark)] for n in (1, 2))
        for n, values in ((1, lows), (2, highs)) if lows and highs and lows[0] < highs[0] else ():
            for value in values:
                yield Mention(*match.span(n), value, len(values) == 1, match[3] or "", bound=True)


def _in_other_notations(text: str) -> Iterator[Mention]:
    """1½ and 4.5e3 are one number. 120/80 is two, unless it is a fraction or a date."""
    near = stretches_around(_MAY_BE_OTHER, text)
    for match in matches_in(_FRACTION, text, near):
        part = unicodedata.numeric(match[2]) if match[2] else int(match[3]) / int(match[4])
        yield Mention(*match.span(), int(match[1] or 0) + Decimal(part), sure=bool(match[2]))
    for match in matches_in(_EXPONENT, text, near):
        yield Mention(*match.span(), Decimal(match[0]))
    for match in matches_in(_RATIO, text, near):
        yield from (Mention(*match.span(n), Decimal(match[n]), sure=False) for n in (1, 2))
