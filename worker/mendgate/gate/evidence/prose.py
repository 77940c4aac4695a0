"""Composed text, which no source spells and no two readings word alike."""

from mendgate.gate.evidence.fields import Field
from mendgate.gate.evidence.source import FailureSource
from mendgate.gate.evidence.tokens import UNSPACED
from mendgate.values.patterns import deferred

_UNSPACED = deferred(f"[{UNSPACED}]")
_HARD_FACT = deferred(rf"(?<![^\s{UNSPACED}])[^\s\d@{UNSPACED}]*+[\d@][^\s{UNSPACED}]*+")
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


def facts_are_in(source: FailureSource, text: str) -> bool:
    """Each number, date and identifier of the text is in the source."""
    own = source.passage(text)
    dates = [mention for mention in own.dates if source.mentions_like(mention)]
    if {mention.start for mention in dates} != {mention.start for mention in own.dates}:
        return False
    rest = list(own.text)
    for mention in [*dates, *(m for m in own.numbers if not m.part and source.mentions_like(m))]:
        rest[mention.start : mention.end] = " " * (mention.end - mention.start)
    return all(source.find(fact, Field()) for fact in _HARD_FACT.findall("".join(rest)))
