"""Whether prose may give a field's role to something other than a value.

In "The plaintiff, Rosa Marin, sues Victor Lang" both names are in the source and under no label.
Only its place next to the field's name says which of them is meant.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from mendgate.gate.evidence.fields import Field
from mendgate.gate.evidence.kinds import is_instruction
from mendgate.gate.evidence.tokens import folded
from mendgate.reading.mentions import Mention
from mendgate.values.patterns import deferred

_NEAR = 400
_ENDING = deferred(r"(?<=\w{4})(?:ies?|is|ing|[eo]rs?|[esy])\Z")
_ANY_ENDING = r"(?:[eiy]\w?|ie[drs]|[eo]rs?|eed|ing|s|ique)?"
_SENTENCE = deferred(r"(?:[^\n.!?:]|[.!?:](?=\S)|(?<=\b[A-Z][a-z])\.)++(\.|(?=\n[a-z]|\Z))?")
_LABEL = deferred(r"(?m)^(\w+: *)\Z")
_RUNNING_WORD = deferred(r" [a-z]+ ")
_PROPER_NAME = deferred(r"\b(?!(?:The|An?|On|In|At|Mr|Mrs|Ms|Dr) )[A-Z]\w++(?: [A-Z]\w++)+")
_LEADS_TO = deferred(
    r"""["”)]*+(?: name)?(?:[^'’;A-Z][^;A-Z]{0,40}?\b(?:is|was|are|were|be))?[ ,:(]++"""
    r"""(?:(?:of|to|with|by|as|from|at|an?|the|(?:Mr|Mrs|Ms|Dr)\.?) )*+["“]?"""
)
"""From the field's name to its value: "employed by", "the tenant, Mr", "the seller here is"."""
_LEADS_BACK = deferred(
    r"""["”]? ?\([^()]{0,30}|,? (?:(?:[a-z]+ ){0,2}(?:is|was|are|were|as|has|have|will) )?"""
    r"""(?:(?:the|an?|our|your|his|her|its|their) (?:(?!of |for |to )[a-z-]+ ){0,4})?["“]?"""
)
"""From a value to the field's name: "(the Landlord)", "acts as guarantor"."""
_AS_A_VERB = deferred(r"\w+(?:ed|ic) (?:to|with|by) ")
"""Its value follows it: "allergic to", "supplied by"."""


def is_contested(text: str, places: list[Mention], field: Field, values: Iterable[str]) -> bool:
    """The value is never next to the field's name, and something else could be meant.

    The name leads to another, or stands elsewhere in the value's sentence. Or the value shares
    its label, or its sentence with a proper name that is not among the answer's `values`.
    """
    forms = [re.compile(rf"(?i)\b{_ENDING.sub('', word)}{_ANY_ENDING}\b") for word in field.role]
    if not field.parent and all(_shares_its_label(text, place, forms) for place in places):
        return True
    is_named_apart, with_a_peer = False, 0
    for place in places:
        for sentence in _prose_around(text, place):
            is_its_own = sentence.start() <= place.start < sentence.end()
            with_a_peer += is_its_own and len(forms) == 1 and _has_a_peer(sentence, place, values)
            found = [list(form.finditer(text, *sentence.span())) for form in forms]
            for name in chain(*found) if all(found) else ():
                if _are_linked(name, place):
                    return False
                is_named_apart |= is_its_own or _leads_to_something(name)
    return is_named_apart or with_a_peer == len(places)


def _shares_its_label(text: str, place: Mention, forms: list[re.Pattern[str]]) -> bool:
    """A bare "Name:" stands on others too, and its paragraph does not say whose this one is."""
    before = text[max(place.start - _NEAR, 0) : place.start].rpartition("\n\n")[2]
    label = _LABEL.search(before)
    recurs = label and text.count(f"\n{label[1]}") > 1
    return bool(recurs) and not any(form.search(before) for form in forms)


def _prose_around(text: str, place: Mention) -> Iterator[re.Match[str]]:
    """The sentences of its paragraph, without labels, questions and a prompt's instructions."""
    start = max(text.rfind("\n\n", 0, place.start), place.start - _NEAR, 0)
    end = place.end + len(text[place.end : place.end + _NEAR].partition("\n\n")[0])
    for sentence in _SENTENCE.finditer(text, start, end):
        is_prose = sentence[1] is not None and _RUNNING_WORD.search(sentence[0])
        if is_prose and not is_instruction(sentence[0]):
            yield sentence


def _are_linked(name: re.Match[str], place: Mention) -> bool:
    text = name.string
    if name.end() <= place.start:
        link = _LEADS_TO.match(text, name.end())
        return bool(link and place.start <= link.end())
    leads_back = name.start() < place.end or _LEADS_BACK.fullmatch(text, place.end, name.start())
    return bool(leads_back) and not _AS_A_VERB.match(text, name.start())


def _leads_to_something(name: re.Match[str]) -> bool:
    """Not so where it only refers back to the value, as "the company" may."""
    text, link = name.string, _LEADS_TO.match(name.string, name.end())
    is_a_name = link and text[link.end() : link.end() + 1].isupper()
    return bool(is_a_name or _AS_A_VERB.match(text, name.start()))


def _has_a_peer(sentence: re.Match[str], place: Mention, values: Iterable[str]) -> bool:
    own = sentence.string[place.start : place.end]
    known = [folded(own), *filter(None, values)]
    names = map(folded, _PROPER_NAME.findall(sentence[0]) if _PROPER_NAME.match(own) else ())
    return any(all(name not in each and each not in name for each in known) for name in names)
