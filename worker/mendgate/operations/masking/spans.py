"""Find the stretches of a text that hold a masked field's value.

The text may be broken JSON, a prompt or a message, so nothing here parses it. Doubt hides more.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate
from typing import TypeAlias
from urllib.parse import unquote

MASK = "[masked]"

Span: TypeAlias = tuple[int, int]

_ANYWHERE_CHARS = 6
"""A shorter value counts only as whole words, or "7" would hide every number that has one."""
_SHORTEST_CUT = 4
_WORDS_BEFORE_A_CUT = 100

_QUOTES = "\"'`“”‘’"
_QUOTE = rf"\\{{0,7}}[{_QUOTES}]"
_OPENING = re.compile(_QUOTE)
_LAST_QUOTE = re.compile(
    rf"(.{{0,2000}}?){_QUOTE}\s*(?:[}}\]]|,\s*(?:$|\\+n|{_QUOTE}|\w+\s*:)|$)", re.M
)
_ANY_QUOTE = re.compile(rf"{_QUOTE}(?=[\s,;.)}}\]]|\\+n|$)")
# A comma ends a bare value only before the next label: "Name: Vance, Ramona, age: 7".
_BARE = re.compile(rf"(?:[^\n,;<}}\]]|,(?!\s*(?:$|{_QUOTE}|[\w ]{{1,40}}[:=])))*", re.M)
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\\n]|\\.)*+"|\\.|[\[\]{}]')
_WORD = re.compile(
    r"""
    \\{1,7}[nrt] | %(?:25)?[0-7][0-9a-fA-F]     # Between words: \n, %20
    | ( (?: [^\W_]
          | \\{1,7}u[0-9a-fA-F]{4}              # In a word: é as JSON escapes it
          | %[89a-fA-F][0-9a-fA-F] )+ )         # and as a URL does
    """,
    re.VERBOSE,
)
_ESCAPE = re.compile(r"\\+u([0-9a-fA-F]{4})")
_MORE_DIGITS = re.compile(r"(?:[ ./-]\d+\b)*")


def folded(text: str) -> str:
    """Letters and digits alone, so that `4111 1111`, `4111-1111` and their escapes are one."""
    return "".join(_fold(word) for word in _WORD.findall(text))


def after_names(text: str, names: frozenset[str]) -> Iterator[Span]:
    """What follows `"name":`, `Name:`, `name=` or `<name>`."""
    label, at = _label(names), 0
    while match := label.search(text, at):
        start, at = _value_at(text, match.end())
        if start < at:
            yield start, at


def occurrences(text: str, values: list[str]) -> Iterator[Span]:
    """Where the values stand, whole or cut short. They are folded and sorted."""
    words = [match for match in _WORD.finditer(text) if match[1]]
    pieces = [_fold(word[1]) for word in words]
    joined, starts = "".join(pieces), [0, *accumulate(map(len, pieces))]
    for value in values:
        anywhere = len(value) >= _ANYWHERE_CHARS or not value.isascii()
        at = joined.find(value)
        while at >= 0:
            first, after = bisect_right(starts, at) - 1, bisect_left(starts, at + len(value))
            whole = starts[first] == at and starts[after] == at + len(value)
            if anywhere or whole:
                end = words[after - 1].end()
                # The value may be the start of a number that the output was cut off in.
                more = _MORE_DIGITS.match(text, end) if anywhere and value[-1].isdigit() else None
                yield words[first].start(), more.end() if more else end
            at = joined.find(value, at + (len(value) if anywhere or whole else 1))
    for after, word in enumerate(words, 1):
        if word.end() == len(text) or "…" in text[word.end() : word.end() + 3]:
            for first in range(max(after - _WORDS_BEFORE_A_CUT, 0), after):
                head = joined[starts[first] : starts[after]]
                nearest = values[bisect_left(values, head) :][:1]
                if len(head) >= _SHORTEST_CUT and nearest and nearest[0].startswith(head):
                    yield words[first].start(), word.end()
                    break


def covered(text: str, spans: Iterable[Span]) -> str:
    pieces, at = [], -1
    for start, end in sorted(spans):
        if start > at:
            pieces += [text[max(at, 0) : start], MASK]
        at = max(at, end)
    return "".join(pieces) + text[max(at, 0) :]


def _fold(word: str) -> str:
    if "%" in word:
        word = "".join(filter(lambda c: c.isalnum() or c == "\\", unquote(word)))
    return (_ESCAPE.sub(_unescape, word) if "\\" in word else word).casefold()


def _unescape(match: re.Match[str]) -> str:
    character = chr(int(match[1], 16))
    return character if character.isalnum() else ""


@cache
def _label(names: frozenset[str]) -> re.Pattern[str]:
    spelled = "|".join("[ ._-]?".join(map(_letter, name)) for name in names)
    # After a slash it is a path in a message, and what follows is the message.
    return re.compile(
        rf"(?:(?<![\w/])|(?<=\\[nt]))(?:{spelled})(?:{_QUOTE}|\*\*)?[ \t]*(?:=>|[:：=>])\**"
        r"(?: [|>][-+]?\n)?\s*",  # YAML's value may begin on the next line.
        re.I,
    )


def _letter(letter: str) -> str:
    escapes = (rf"\\{{1,7}}u{ord(case[0]):04x}" for case in (letter, letter.upper()))
    return f"(?:{letter}|{'|'.join(escapes)})"


def _value_at(text: str, at: int) -> Span:
    if opening := _OPENING.match(text, at):
        start = opening.end()
        if last := _LAST_QUOTE.match(text, start):
            return last.span(1)
        closing = _ANY_QUOTE.search(text, start)
        return start, closing.start() if closing else len(text)
    if text[at : at + 1] in ("[", "{"):
        depth = 0
        for token in _STRING_OR_BRACKET.finditer(text, at):
            depth += (token[0] in "[{") - (token[0] in "]}")
            if not depth:
                return at, token.end()
        return at, len(text)
    bare = _BARE.match(text, at)
    return at, at + len(bare[0].rstrip() if bare else "")
