"""Whole numbers that are written out in English."""

import re
from collections.abc import Iterator

from mendgate.values.patterns import deferred

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_TERMS = {word: n for n, word in enumerate(_SMALL.split())} | {"once": 1, "twice": 2}
_TERMS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_TERM, _SCALE = "|".join(_TERMS), "|".join(_SCALES)
_IN_WORDS = deferred(
    rf"""\b(?=[zotfsen][enwhoil])(?:{_TERM})\b
    (?: [ -](?:{_SCALE})\b (?:[ ]and(?=[ ](?:{_TERM})\b))? | [ -](?:{_TERM})\b ){{0,20}}+
    (?! [ ](?:and[ ]a[ ]half|point|dozen)\b | [ -](?:half|third|quarter)s?\b )
    (?=[ -](\w+)|)""",
    re.VERBOSE,
)


def numbers_in_words(text: str) -> Iterator[tuple[re.Match[str], int]]:
    """Each one's place, whose group 1 is the word after it, and its value."""
    lower = text.lower()  # Much quicker to search than with IGNORECASE.
    for match in _IN_WORDS.finditer(lower if len(lower) == len(text) else text):
        if (value := _value(re.split("[ -]", match[0].replace(" and", "")))) is not None:
            yield match, value


def _value(words: list[str]) -> int | None:
    """None for words that are not one number, such as "five ten"."""
    total = group = 0
    for word in words:
        if word == "hundred":
            group *= 100
        elif word in _SCALES:
            total, group = total + group * _SCALES[word], 0
        elif group % 100 and not (group % 100 >= 20 and group % 10 == 0 and _TERMS[word] < 10):
            return None
        else:
            group += _TERMS[word]
    return total + group
