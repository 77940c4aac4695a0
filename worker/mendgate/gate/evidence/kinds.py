"""What sort of thing a value is, which says what can vouch for it."""

import re
from decimal import Decimal
from enum import Enum, auto

from mendgate.gate.evidence.fields import Field
from mendgate.gate.evidence.passage import meaning
from mendgate.gate.evidence.tokens import UNSPACED
from mendgate.reading.dates import dates_in
from mendgate.values.exact import Json
from mendgate.values.patterns import deferred

_UNSPACED = deferred(f"[{UNSPACED}]")
_SENTENCE_ENDS = (".", "!", "?", "。", "！", "？", "।", "؟")
_LONGEST_FIGURE = 100
_HAS_A_FIGURE = deferred(r"[\d@]")
_WORD = deferred(rf"(?<![^\s(])[^\W\d_]{{3,}}(?![^\s,.)])|[{UNSPACED}]{{3}}")
_NOTHING = deferred(
    r"""\W*+ (?:n/?a|none|null|nil|nan|unknown|unspecified|missing|tb[acd])? \W*+ \Z
    | [\w'" ]{0,40}? (?:\bnot[ ]|n't[ ]|\bno[ ](?:\w+[ ]){1,3})
      (?:given|stated|provided|specified|mentioned|available|applicable|known|found)\b
    | no[ ](?:data|information|value)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_INSTRUCTION = deferred(
    r"[\W\d]*(?:please|you|answer|reply|respond|return|give|provide|output|extract|use|write|fill"
    r"|produce|generate|classify|summari[sz]e|include|be|do|don't|never|always|only|json)\b",
    re.IGNORECASE,
)


class Kind(Enum):
    NUMBER = auto()
    DATE = auto()
    CODE = auto()
    """An identifier, or a quantity that is kept as text."""
    CHOICE = auto()
    TEXT = auto()


FIGURES = (Kind.NUMBER, Kind.DATE, Kind.CODE)


def kind_of(value: Json, field: Field) -> Kind:
    """A null is of its field's kind."""
    if field.offers(value) or value == []:
        return Kind.CHOICE
    if value is None:
        choice = field.choices or "boolean" in field.types
        figure = Kind.NUMBER if field.takes_numbers else Kind.DATE if field.takes_dates else None
        return Kind.CHOICE if choice else figure or Kind.TEXT
    if (meant := meaning(value, field)) is not None:
        return Kind.NUMBER if isinstance(meant, Decimal) else Kind.DATE
    return kind_of_text(value) if isinstance(value, str) else Kind.TEXT


def kind_of_text(text: str) -> Kind:
    """An address or "95th Street" has a figure in it, but is none. "20 min" and "June 3" are."""
    text = text.strip(" .")
    if len(text) > _LONGEST_FIGURE or not _HAS_A_FIGURE.search(text):
        return Kind.TEXT
    if any(m.end - m.start == len(text) for m in dates_in(text, None, None)):
        return Kind.DATE
    words = _WORD.findall(text)
    is_a_name = any(word.istitle() and not dates_in(f"1 {word} 20", None, None) for word in words)
    return Kind.TEXT if len(words) > 1 or is_a_name else Kind.CODE


def is_nothing(value: Json) -> bool:
    return value is None or value in ("", [], {})


def says_nothing(value: Json) -> bool:
    """It is empty, or only says that there is no value."""
    return bool(_NOTHING.match(value)) if isinstance(value, str) else is_nothing(value)


def is_sentence(text: str) -> bool:
    """Names and addresses are mostly capitals and digits, however long they are."""
    ends = text.rstrip("\"')” \n").endswith(_SENTENCE_ENDS)
    if len(_UNSPACED.findall(text)) >= 10:
        return ends
    words = len(text.split())
    return words >= (4 if ends else 8) and _running(text) >= words * (2 / 5 if ends else 2 / 3)


def is_phrase(text: str) -> bool:
    """A few running words, which may be a short sentence or a thing's name."""
    ends, words = text.endswith(_SENTENCE_ENDS), len(text.split())
    if len(_UNSPACED.findall(text)) >= 4:
        return ends
    return words >= (2 if ends else 3) and 2 * _running(text) >= words


def is_instruction(sentence: str) -> bool:
    """A long one, or one with a figure in it, may hold the document too."""
    is_plain = len(sentence) < 120 and not re.search(r"[^\W\d].*[\d@]", sentence)
    return (is_plain and bool(_INSTRUCTION.match(sentence))) or "<your" in sentence


def _running(text: str) -> int:
    return sum(word[0].isalpha() and not word[0].isupper() for word in text.split())
