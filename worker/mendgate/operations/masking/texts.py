"""Find a masked field's value in a text, and hide it there.

The text may be broken JSON, a prompt or a message, so nothing here parses it. Doubt hides more.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, permutations
from typing import TypeAlias
from urllib.parse import unquote

from mendgate.gate.evidence.tables import column_under
from mendgate.schema.masks import letters_of
from mendgate.values.patterns import deferred

MASK = "[masked]"

Span: TypeAlias = tuple[int, int]

_ANYWHERE_CHARS = 6
"""A shorter value counts only as whole words, or "7" would hide every number that has one."""
_NAME_WORDS, _NEARBY = 6, 300

_MARKS = "".join(c for c in map(chr, range(0x300, 0x2000)) if unicodedata.category(c)[0] == "M")
_QUOTES = "\"'`“”‘’"
_QUOTE = rf"\\{{0,7}}[{_QUOTES}]"
_OPENING = deferred(_QUOTE)
_LAST_QUOTE = deferred(
    rf"(.{{0,2000}}?){_QUOTE}\s*(?:[}}\]]|,\s*(?:$|\\+n|{_QUOTE}|\w+\s*:)|$)", re.M
)
_ANY_QUOTE = deferred(rf"{_QUOTE}(?=[\s,;.)}}\]]|\\+n|$)")
# A comma ends a bare value only before the next label: "Name: Vance, Ramona, age: 7".
_BARE = deferred(rf"(?:[^\n,;<}}\]]|,(?!\s*(?:$|{_QUOTE}|[\w ]{{1,40}}[:=])))*", re.M)
_STRING_OR_BRACKET = deferred(r'"(?:[^"\\\n]|\\.)*+"|\\.|[\[\]{}]')
_ASSIGNED = deferred(
    rf"(?: ?#)?(?:{_QUOTE}|\*\*)?[ \t]*(?:=>|[:：=>|])\**(?: [|>][-+]?\n)?\s*"
    r"|[ \t#]+(?=[\w-]{0,8}\d{3})"
)
# Prompts often quote the schema, where a field's name is followed by no value.
_NO_VALUE = deferred(r'null$|None$|\{.*?"type\\*":\s*\\*"(?:string|number|integer|object|array)')
# An escape in JSON or in a URL parts two words (\n, %20), or is a letter (\u00e9, %C3%A9).
_WORD = deferred(
    rf"\\{{1,7}}[nrt]|%(?:25)?[0-7][\da-fA-F]"
    rf"|((?:[^\W_]|[{_MARKS}]|\\{{1,7}}u[\da-fA-F]{{4}}|%[89a-fA-F][\da-fA-F])+)"
)
_ESCAPE = deferred(r"\\+u([0-9a-fA-F]{4})")
_MORE_DIGITS = deferred(r"(?:[ ./-]\d+\b){0,20}")
# What no search sees into: an image or a document in base64, and a word that a message cut short.
_OPAQUE = deferred(r"[A-Za-z0-9+/=]{76,}|\b\w+(?=…|\.\.\.)|(?<=\.\.\.)\w+")
# A list of choices with one hidden would show which.
_CHOICES = deferred(r'one of (?:(?:"[^"]*"|[^\s,]+), )*+(?:"[^"]*"|\S+)')


def spellings(value: str) -> set[str]:
    """The runs of letters that give a value away: a name's parts count alone and in any order."""
    words = [word for word in _WORD.findall(value) if word]
    folded = list(map(_folded, words))
    if len(words) > _NAME_WORDS:
        found = {"".join(folded[at : at + 3]) for at in range(len(words) - 2)}
        return found | {word for word in folded if len(word) > 3 and not word.isalpha()}
    alone = (w for w in words if len(w) > 3 or (len(w) > 1 and not (w.islower() or w.isdigit())))
    return {"".join(folded), *map(_folded, alone), *map("".join, permutations(folded, 2))} - {""}


def hidden(text: str, values: Iterable[str]) -> str:
    """With a mark in place of each of these `spellings`."""
    spans = [match.span() for match in _OPAQUE.finditer(text)]
    for start, end, whole, value in _occurrences(text, values):
        anywhere = len(value) >= _ANYWHERE_CHARS or not value.isascii()
        # The value may be the start of a number that the output was cut off in.
        more = _MORE_DIGITS.match(text, end) if anywhere and value[-1].isdigit() else None
        spans += [(start, more.end() if more else end)] if whole or anywhere else []
    pieces, at = [], -1
    for start, end in sorted(spans):
        if at < 0 or text[at:start].strip(" ,-"):
            pieces += [text[max(at, 0) : start], MASK]
        at = max(at, end)
    shown = "".join(pieces) + text[max(at, 0) :]
    return _CHOICES.sub(lambda match: f"one of {MASK}" if MASK in match[0] else match[0], shown)


def labelled(text: str, steps: tuple[str, ...]) -> Iterator[str]:
    """What follows `"name":`, `Name:`, `name=` or `<name>`, or stands under it in a table."""
    own, reached, table_end = "".join(steps), 0, 0
    for start, end, whole, name in sorted(_occurrences(text, {steps[0], own})):
        # After a slash it is a path in a message, and what follows is the message.
        is_label = (whole or not name.isascii()) and text[start - 1 : start] not in ("_", "/")
        may_head = is_label and name == own and start >= table_end
        if may_head and (column := column_under(text, start, forms=False)):
            table_end = column[1][-1][1]
            yield from filter(None, (text[slice(*cell)].strip(' "') for cell in column[1]))
        if is_label and start >= reached and (sign := _ASSIGNED.match(text, end)):
            begins, reached = _value_at(text, sign.end())
            value = text[begins:reached]
            if name != own:
                # Only brackets say where a field ends, so otherwise look nearby.
                within = value if value.startswith(("{", "[")) else text[end : reached + _NEARBY]
                yield from labelled(within, steps[1:])
            elif value and not _NO_VALUE.match(value[:500]):
                yield value


def _occurrences(text: str, values: Iterable[str]) -> Iterator[tuple[int, int, bool, str]]:
    """The words that hold each value, and whether they hold nothing else."""
    words = [match for match in _WORD.finditer(text) if match[1]]
    pieces = [_folded(word[1]) for word in words]
    joined, starts = "".join(pieces), [0, *accumulate(map(len, pieces))]
    for value in values:
        at = -1
        while (at := joined.find(value, at + 1)) >= 0:
            first, after = bisect_right(starts, at) - 1, bisect_left(starts, at + len(value))
            whole = starts[first] == at and starts[after] == at + len(value)
            yield words[first].start(), words[after - 1].end(), whole, value


def _folded(word: str) -> str:
    if word.isascii() and word.isalnum():
        return word.lower()
    return letters_of(_ESCAPE.sub(lambda match: chr(int(match[1], 16)), unquote(word)))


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
