"""Find text in a text as whole tokens, whatever its letter case, spacing and punctuation."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate, islice

from mendgate.reading.mentions import Mention
from mendgate.values.patterns import deferred

# Scripts that put no space between words: Thai to Myanmar, Khmer, kana, Han, Hangul.
UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0981-\u09e3\u0b82-\u0bcd"
_TOKEN = deferred(rf"((?:[^\W\d_{UNSPACED}]++|[{_MARKS}])++|\d+|[{UNSPACED}])")
# Unicode's plain forms would make 102 of 10², and 11/2 of 1½.
_HAS_A_PLAIN_FORM = deferred("[^²³¹¼-¾⁰-₉⅐-⅞]+")
_OTHER_DIGIT = deferred(r"[^\D0-9]")
_ARABIC_MARKS = str.maketrans("٫٬", ".,")
# Punctuation that is part of the meaning: <5, 5%, -5, and after a short token O- and ER+.
_SIGN = deferred(r"[<>≤≥%+]|(?<![^\s(])[-−](?=\d)")
_POLARITY = deferred(r"\b([^\W_]{1,6})(?: ?\((?=.\)))?(\+|[-−–](?!-))(?=(\w)?)")
_PLAIN_WORD = deferred(r"[^\W\d][a-zà-ÿ]{2,}")
_EMAIL = deferred(r"[^\s@]++@[^\s@.]++\.\S++")
_LAST_SIGN = deferred(r" ?\([-+−–]\)|[-+−–].?")
_DIGIT_GROUPS = deferred(r"(?:(?<![\w.)])\.)?\d+(?:[\W_]{1,3}\d+)*")
_JOINTS = {".": "point", ",": "point", "/": "fraction", "-": "range", "–": "range"}
_PAIRS = deferred(r"\d\d([-. ])\d\d(?:\1\d\d)++")
"""A sort code, or a French phone number."""
_FRACTION = deferred(r"[.,]\d{1,2}\Z")
_IDENTIFIER = deferred(r"(?=.*[\d@])\S+")
_SURNAME_FIRST = deferred(r"([^\d,]{1,40}), ?([^\d,]{1,40})")
_MOST_NAMES = 5
_SHORTEST_CODE = 7
_LONGEST_KEY = 32
_MOST_MENTIONS = 200


def in_plain_forms(text: str) -> str:
    """Without full-width forms, ligatures, special spaces and other scripts' digits."""
    text = text.replace("\r\n", "\n")
    if text.isascii():
        return text
    text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text.translate(_ARABIC_MARKS))
    return _HAS_A_PLAIN_FORM.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)


def folded(text: str) -> str:
    return "".join(_TOKEN.findall(text)).casefold()


def words_in(text: str) -> list[str]:
    """In lower case, and without the digits."""
    return [token.casefold() for token in _TOKEN.findall(text) if not token.isdigit()]


def same_words(a: str, b: str) -> bool:
    a, b = in_plain_forms(a), in_plain_forms(b)
    if not folded(a):
        return a.strip() == b.strip()
    if folded(a) != folded(b):
        return ("," in a) != ("," in b) and folded(_surname_last(a)) == folded(_surname_last(b))
    return _signs(a) == _signs(b) and _same_marks(a, b) and _same_digits(a, b)


def _surname_last(text: str) -> str:
    name = _SURNAME_FIRST.fullmatch(text.strip())
    return f"{name[2]} {name[1]}" if name else text


class TokenIndex:
    """An index of a plain text: its letters and digits, sorted from the start of each token."""

    def __init__(self, text: str) -> None:
        parts = _TOKEN.split(text)  # A gap and a token in turn.
        pieces = list(map(str.casefold, parts[1::2]))
        self._text, self._folded = text, "".join(pieces)
        self._edges = list(accumulate(map(len, parts)))
        self._offsets = list(accumulate(map(len, pieces), initial=0))
        self._sorted = sorted(self._offsets, key=self._opening(_LONGEST_KEY))
        self._found: dict[str, list[int]] = {}

    def find(self, value: str) -> Iterator[Mention]:
        value = in_plain_forms(value).strip()
        spans = islice(self.spans_of(value), _MOST_MENTIONS)
        yield from (Mention(*span, value) for span in spans if self._spells(value, *span))
        parts = value.split()  # "Ramona Vance" may stand as VANCE, RAMONA.
        for n in range(1, len(parts)) if len(parts) <= _MOST_NAMES else ():
            for start, end in islice(
                self.spans_of(" ".join(parts[n:] + parts[:n])), _MOST_MENTIONS
            ):
                if same_words(self._text[start:end], value):
                    yield Mention(start, end, value)

    def spans_of(self, text: str) -> Iterator[tuple[int, int]]:
        """Each run of tokens with the same letters and digits."""
        sought, offsets = folded(text), self._offsets
        if sought not in self._found:
            key = sought[:_LONGEST_KEY]
            first, end = (
                bisect(self._sorted, key, key=self._opening(len(key)))
                for bisect in (bisect_left, bisect_right)
            )
            self._found[sought] = sorted(self._sorted[first:end]) if sought else []
        for offset in self._found[sought]:
            after = bisect_right(offsets, offset + len(sought)) - 1
            if self._folded[offset : offsets[after]] == sought:
                yield self._edges[2 * bisect_left(offsets, offset)], self._edges[2 * after - 1]

    def _opening(self, size: int) -> Callable[[int], str]:
        return lambda offset: self._folded[offset : offset + size]

    def _spells(self, value: str, start: int, end: int) -> bool:
        text = self._text
        before, found, after = text[max(start - 2, 0) : start], text[start:end], text[end : end + 2]
        is_code = bool(_IDENTIFIER.fullmatch(value))
        if _joins(found[0], before[::-1], is_code) or _joins(found[-1], after, is_code):
            return False
        signs = set(_signs(value))
        # A sign before a number belongs to it. One before a word is a bullet or markup.
        own = _signs(before[-1:] + found) if found[0].isdigit() else []
        unsigned = signs.isdisjoint("<≤≥-") and not set(own).isdisjoint("<≤≥-")
        if unsigned and not before[:1].isalnum():
            return False
        last = _LAST_SIGN.match(text, end)
        if not _same_marks(value, found + (last[0] if last else "")):
            return False
        point = before if before.endswith(".") else ""
        return signs <= set(_signs(before + found + after)) and _same_digits(
            value, re.sub(r"\d", "x", point) + found
        )


def _signs(text: str) -> list[str]:
    return [sign.replace("−", "-") for sign in _SIGN.findall(text)]


def _same_marks(a: str, b: str) -> bool:
    """A sign that ends a token in one is in the other too, if only as a hyphen: "AB-\\n12"."""
    if _EMAIL.fullmatch(a):  # There every mark counts.
        return a.strip("<>.,").casefold() == "".join(b.split()).strip("<>.,").casefold()
    found = [_POLARITY.findall(text) for text in (a, b)]
    signs = [{(token.lower(), sign == "+") for token, sign, _ in marks} for marks in found]
    ends = {
        (token.lower(), sign == "+")
        for text, marks in zip((a, b), found, strict=True)
        for token, sign, more in marks
        if not more
        if sign == "+" or not _PLAIN_WORD.fullmatch(token) or text.rstrip("\n").endswith(sign)
    }
    return ends <= signs[0] & signs[1]


def _joins(edge: str, beyond: str, is_code: bool) -> bool:
    """What lies beyond a match goes on with its token, as -A does with KV-12 and .5 with 12."""
    if edge.isdigit() and beyond[1:].isdigit() and beyond[0] in "-/.,:":
        return True
    onward = beyond[1:] if beyond[:1] in ("-", "_", "/", "@") else beyond[:1]
    onward = beyond[1:] if beyond[:1] == "." and beyond[1:].islower() else onward
    return is_code and onward.isascii() and onward.isalnum()


def _same_digits(a: str, b: str) -> bool:
    """1.5 is not 15 or 1-5, nor .5 5. Only a code as long as a phone number may be regrouped."""
    for one, other in zip(_DIGIT_GROUPS.findall(a), _DIGIT_GROUPS.findall(b), strict=False):
        groups = [re.findall(r"\d+", digits) for digits in (one, other)]
        is_code = len("".join(groups[0])) >= _SHORTEST_CODE
        has_fraction = _FRACTION.search(one) or _FRACTION.search(other)
        in_pairs = all(_PAIRS.fullmatch(digits) or digits.isdigit() for digits in (one, other))
        if groups[0] != groups[1] and (has_fraction or not is_code) and not in_pairs:
            return False
        joints = {_JOINTS.get(re.sub(r"\d|(?<![.,]) ", "", digits)) for digits in (one, other)}
        if (one[0] == ".") != (other[0] == ".") or (len(joints - {None}) > 1 and not is_code):
            return False
    return True
