"""Numbers in prose that measure something which the answer does not: "delivery takes 5 days".

Both sides must be recognised. A field called `answer` could measure anything.
"""

import re
from itertools import islice

from mendgate.mending import phrases
from mendgate.mending.names import split_name
from mendgate.reading.units import units_in
from mendgate.schema.places import Place, type_of
from mendgate.values.exact import Json
from mendgate.values.paths import leaves, values_under
from mendgate.values.patterns import deferred

_MOST_LEAVES = 200
_NUMERAL = deferred(r"-?[0-9.]++")
_DATE_OR_TIME = deferred(r"\d[-/.年]\d\d?[-/.月]\d|\d:\d\d|\b(?:19|20)\d\d\Z")
_SENTENCE_END = deferred(r"(?<=[.!?;] )|(?<=[。\n])")


def without_other_measures(said: str, value: Json, place: Place) -> str:
    """`matchable` text less such numbers, except in a sentence that names a field with a number."""
    found = list(islice(leaves(value), _MOST_LEAVES))
    if len(found) == _MOST_LEAVES or not place.parts:
        return said
    numeric: set[tuple[str, ...]] = set()
    about: list[str] = []
    for path, leaf in found:
        name = split_name(next((step for step in reversed(path) if isinstance(step, str)), ""))
        about += [word for step in path for word in split_name(str(step))]
        if type_of(leaf) == "number" or (type(leaf) is str and _NUMERAL.fullmatch(leaf)):
            numeric.add(name)
        elif type(leaf) is str:
            about.append("days" if _DATE_OR_TIME.search(leaf) else leaf)
    measures = set(map(_measure_of, numeric))
    if "" in measures:
        return said
    about += map(str, values_under("description", place.parts[0].graph.document))
    topics = ["quantities"] if measures == {"money"} else []
    if all(kind not in ("time", "calendar") for kind, *_ in units_in(" ".join(about))):
        topics.append("durations")
    names = {word for name in numeric for word in name}
    sentences = _SENTENCE_END.split(said)
    for topic in topics:
        sentences = [s if _names_any(s, names) else phrases.without(topic, s) for s in sentences]
    return "".join(sentences)


def _measure_of(name: tuple[str, ...]) -> str:
    """By its last word: `unit_price`, `dose_mg`. Empty if that does not say."""
    if name[-1] in phrases.neutral_names("money_fields"):
        return "money"
    if name[-1] in phrases.neutral_names("amount_fields"):
        return "amount"
    return next((unit.kind.replace("calendar", "time") for unit in units_in(name[-1])), "")


def _names_any(sentence: str, names: set[str]) -> bool:
    spaced = set(re.findall(r"[^\W_]+", sentence))
    return any(name in (spaced if name.isascii() else sentence) for name in names)
