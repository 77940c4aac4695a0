"""What a value's clause, label and headings make of it.

A label or a column claims the value unless its words are the field's own. Prose and a section's
heading may say anything ("Physical exam"), so there only a word that is known to deny it counts.
"""

import re
from collections.abc import Container, Iterable

from mendgate.gate.evidence.fields import NUMBERING, Field, words_of_name
from mendgate.gate.evidence.kinds import FIGURES, Kind, kind_of_text
from mendgate.gate.evidence.surroundings import GLUE, is_in_a_form
from mendgate.gate.evidence.tables import heading_of_column
from mendgate.gate.evidence.tokens import folded, words_in
from mendgate.mending.phrases import matchable, says
from mendgate.reading.dates import WEEKDAYS
from mendgate.reading.mentions import Mention
from mendgate.reading.units import unit_named
from mendgate.values.patterns import deferred

_NEAR = 400
_LONGEST_LABEL = 4
_PLAIN = GLUE | NUMBERING | {"name", "date", "amount", "value", "current"}
_OF_ANY_VALUE = frozenset({"result", "results", "today", "details", "data", "examination"})
"""Headings that say nothing of whose a value is, or of when."""
_ENDING = deferred(r"(?<=\w{3})(?:i?e[ds]|(?<=\w{5})ing|i[cs]|[esy])\Z")
_CLAUSE_END = deferred(r"[\n|\t;。]|  | but |(?<=\w{4})[.!?]\s|(?<!\b[A-Z][a-z])[.!?] (?=[A-Z])")
_OPENING = deferred(r"([^,]++), (?:[^\s,]++ ){0,8}\W?")
_WRAPPED = deferred(r"( [a-z]+ [a-z]+,?)\n(?=[a-z\d$€£])")
_BEFORE = deferred(r"((?:[^\s,]++ ){0,6}[^\s,]*+)(?:(?:,(?: \w++){1,3}?){0,9}(?:,| or| and)+ )?\Z")
"""The last words before a value, or before the list that it ends."""
_MARKED = deferred(r"([^|\t;,:=]*+)(?:(?<!\d): [^|\t:=]{0,40}|(?:(?<!\d):(?!//)|= *)\S{0,20} *)\Z")
_IN_TWO_CELLS = deferred(r"\A\|?([^|\t]*+)[|\t][ *]*\Z")
_BY_A_VERB = deferred(r"(?i)(?:\A|\. |\bthe )((?:\w+ ){1,2})(?:is|was|are|were) \Z")
_ABOVE = deferred(
    r"(?:\A|\n)([^\n:]*+(?=:)|\w+ (?i:to|by|from)):?[ *]*\n(?:[^\n:]{1,60}+\n){0,3}\Z"
)
_IN_BRACKETS = deferred(r""" \((?:(?:[a-z]+ ){0,4}["“']|the )?([A-Za-z][a-z]+)["”']?\)""")
_PREFIX = deferred(r"\b([A-Z]?[a-z]{2,4})-\Z")
_OPENS_A_LINE = deferred(r"[A-Z][a-z]+ (?:\w+ )?(?:[-–] )? *")
_GOES_ON_AS_PROSE = deferred(r"(?: ?[^\W\d]+)?[.,;!?](?!\d)| [a-z]+ ")
_LAST_PHRASE = deferred(r"\d\S*(?: |\Z)|  |\w{4}\. ")
_FRAMING = frozenset({"document", "text", "input", "source", "context", "this", "following"})
"""A prompt's own label for all that it holds."""
_HEADING = deferred(
    r"""(?: \A | \n ) (?:[#*=-]{2,}[ ]?|\#[ ])? (?:\d{1,2}[.)][ ])?
    (?! .*[ ](?i:is|are)[ ] ) (?P<words> (?=[^\W\d]) (?:[^\s:|.,]++[ ]?){1,4}+ ) (?P<colon>:)?
    [ *=-]*+ (?:(?<!\d)\n[-= ]*+(?=\n))?
    (?: (?:\n(?:[ \t]|[-•*][ ]).*+)++                            # Above indented lines or bullets
      | (?:\n[\w*][^\n:]*+:[ *]*+\S.*+ | \n\|.*+ | \n[^\n:]*\d$)*? \n.*+  # Or labels
    ) \Z""",
    re.VERBOSE | re.MULTILINE,
)
_FIRST_CELL = deferred(r"(?m)^[^\w\n]*+([^\n:|\d]+?)(?:[:|]| - )[^\n\d]*+\Z")
_KEY = deferred(r'"(?P<words>\w++)": ?\{[^{}]*+\Z')
_SELLER = "seller|supplier|vendor|merchant|sender|shipper|issuer|payee|lieferant|fournisseur"
_BUYER = r"buyer|customer|client|recipient|consignee|payer|kunde|cliente|(?:bill|ship|sold)\w* to"
_PARTY = deferred(rf"(?i)\b(?:(?P<seller>{_SELLER})|(?P<buyer>{_BUYER}))\b")
_HEADS = deferred(r"(?i)[ *:–-]*+\Z|(?: \w+)?[ *:]*+\n\n?(?:[^\n]{1,60}+\n){0,3}[^\n]*+\Z")
"""What lies between a party's label and a value on its line, or in the block below it."""


def _is_explained(words: str, field: Field, plain: Container[str] = _PLAIN) -> bool:
    own = _stems(field.described_words)
    rest = (w for w in words_in(words) if w not in plain and not _stems([w]) <= own)
    units = (unit_named(word) for word in rest if word not in WEEKDAYS)
    return all(unit and (unit.kind != "calendar" or unit in field.units) for unit in units)


def stands_free(
    text: str, places: list[Mention], field: Field, kind: Kind, values: Container[str] = ()
) -> bool:
    """Nothing else claims an untied value. The answer's own `values`, folded, are no labels."""
    for place in places:
        label = _label_of(text, place, kind).rstrip()
        words = words_in(last := _LAST_PHRASE.split(label)[-1])
        is_labelled = bool(label) and folded(label) not in values
        claims = is_labelled and len(words) <= _LONGEST_LABEL and _FRAMING.isdisjoint(words)
        if claims and not _is_explained(last, field):
            return False
        if is_headed_otherwise(text, place, field, values, strict=is_labelled or kind in FIGURES):
            return False
    # What a text is about comes up in many clauses, and one of them may deny something else.
    return 2 * sum(is_denied(text, place, field) for place in places) < len(places)


def is_headed_otherwise(
    text: str, place: Mention, field: Field, values: Container[str], *, strict: bool = True
) -> bool:
    """By its column or its section."""
    before = re.sub(r":\s+\Z", ": ", text[max(place.start - _NEAR, 0) : place.start])
    headings = [heading_of_column(text, place.start), ("".join(_FIRST_CELL.findall(before)), False)]
    if found := _KEY.search(before) or _HEADING.search(before):
        words, introduces = found["words"], found.groupdict().get("colon", True)
        # It says whose the value is, as "Guarantor:" does above what is no tenant's phone.
        is_an_owner = introduces and field.parent and field.own_words.isdisjoint(words_in(words))
        narrows = says("circumstance", said := matchable(words))
        if introduces or narrows or says("elsewhere", said):  # "No distress" heads nothing.
            headings.append((words, bool(is_an_owner or narrows)))
    for words, is_sure in headings:
        counts = ((strict and is_sure) or _denies(words, field)) and folded(words) not in values
        if counts and not _is_explained(words, field, _PLAIN | _OF_ANY_VALUE):
            return True
    # A heading above plain lines looks like any of them, so only its word can warn of it.
    own = {party.lastgroup for word in field.own_words if (party := _PARTY.fullmatch(word))}
    nearest = [*_PARTY.finditer(before)][-1:] if own else []
    return any(p.lastgroup not in own and _HEADS.match(before, p.end()) for p in nearest)


def is_denied(text: str, place: Mention, field: Field) -> bool:
    """By the words next to it, or by a condition. In a form, the words before it are its label."""
    lead, rest = _clause(text, place)
    lead = "" if is_in_a_form(text, place.start) else lead
    before = _BEFORE.findall(lead[-120:])[0]
    own = "0" if re.search(r"\d", text[place.start : place.end]) else "it"  # "No 7" denies nothing.
    after = re.split(",| to | and ", rest)[0].split()[:_LONGEST_LABEL]
    words = " ".join([*before.split(), own, *after])
    return _denies(words, field) or _is_conditional(lead, place, field)


def _is_conditional(lead: str, place: Mention, field: Field) -> bool:
    """Unless the field names the condition, as `late_fee` does. A phone number is so either way."""
    is_a_code = isinstance(place.value, str) and kind_of_text(place.value) is Kind.CODE
    opening = None if is_a_code else _OPENING.fullmatch(matchable(lead))
    if not (opening and says("condition", opening[1])):
        return False
    return _stems(field.own_words - GLUE).isdisjoint(_stems(words_in(opening[1])))


def _denies(words: str, field: Field) -> bool:
    """Unless that is what the field asks for, as `previous_total` does and `order_no` does not."""
    name = [word for label in (field.parent, field.name) for word in words_of_name(label)]
    said, asked = matchable(words), " ".join([*name, "0"])
    return any(says(topic, said) and not says(topic, asked) for topic in ("denial", "elsewhere"))


def _stems(words: Iterable[str]) -> set[str]:
    return {_ENDING.sub("", word) for word in words}


def _clause(text: str, place: Mention) -> tuple[str, str]:
    """Its words before the value, and after it."""
    start = max(place.start - _NEAR, 0)
    near = _WRAPPED.sub(r"\1 ", text[start : place.end + _NEAR])
    lead, rest = near[: place.start - start + 1], near[place.end - start :]
    return _CLAUSE_END.split(lead)[-1][:-1], _CLAUSE_END.split(rest)[0]


def _label_of(text: str, mention: Mention, kind: Kind) -> str:
    above, _, line = text[max(mention.start - _NEAR // 2, 0) : mention.start].rpartition("\n")
    lead = re.split(r"(?<=\w{3})[.!?] (?=[A-Z])", line)[-1]
    label = _MARKED.search(lead) or _IN_TWO_CELLS.search(line) or _BY_A_VERB.search(line)
    if label := (_PREFIX.search(line) if kind is Kind.TEXT else None) or label:
        return label[1]
    role = _IN_BRACKETS.match(text, mention.end)  # Unless it is a short name: Alba Ltd ("Alba")
    if role and role[1] not in text[mention.start : mention.end]:
        return role[1]
    if not words_in(line):
        label = _ABOVE.search(f"{above}\n")
        return label[1] if label else ""
    # A form may leave out the colon: "Milk 1.15", or "Sold to Moss Cafe".
    rest = text[mention.end : mention.end + _NEAR].partition("\n")[0]
    if kind is Kind.TEXT:
        return line if not words_in(rest) and _OPENS_A_LINE.fullmatch(line) else ""
    is_long = len(lead.split()) > 1 or (kind is Kind.NUMBER and len(rest.split()) > 1)
    is_prose = "," in lead or (is_long and _GOES_ON_AS_PROSE.match(rest))
    return "" if is_prose else lead
