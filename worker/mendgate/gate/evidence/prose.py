"""Composed text, which no source spells and no two readings word alike."""

import re

from mendgate.gate.evidence.fields import Field
from mendgate.gate.evidence.source import Source
from mendgate.gate.evidence.words import UNSPACED

_UNSPACED = re.compile(f"[{UNSPACED}]")
_HARD_FACT = re.compile(rf"(?<![^\s{UNSPACED}])[^\s\d@{UNSPACED}]*+[\d@][^\s{UNSPACED}]*+")
_SENTENCE_ENDS = (".", "!", "?", "。", "！", "？", "।", "؟")


def is_sentence(text: str) -> bool:
    """Names and addresses are mostly capitals and digits, however long they are."""
    words = text.split()
    ends = text.rstrip("\"')” \n").endswith(_SENTENCE_ENDS)
    if len(_UNSPACED.findall(text)) >= 10:
        return ends
    running = sum(word[0].isalpha() and not word[0].isupper() for word in words)
    if ends:
        return len(words) >= 4 and 5 * running >= 2 * len(words)
    return len(words) >= 8 and 3 * running >= 2 * len(words)


def facts_are_in(source: Source, text: str) -> bool:
    """Each number, date and identifier of the text is in the source."""
    own = source.passage(text)
    read = [*own.dates, *own.numbers]
    known = [m for m in read if not m.part and source.mentions_like(m)]
    covered = {place for mention in known for place in range(mention.start, mention.end)}
    unknown_dates = {m.start for m in own.dates} - {m.start for m in known if m in own.dates}
    return not unknown_dates and all(
        all(
            n in covered for n in range(*fact.span()) if own.text[n].isdigit() or own.text[n] == "@"
        )
        or source.find(fact[0], Field())
        for fact in _HARD_FACT.finditer(own.text)
    )
