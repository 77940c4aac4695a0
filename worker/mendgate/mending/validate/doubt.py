"""Whether the words around an answer put it in doubt.

Nothing here works out what words mean. It is enough that they hold something which could replace
a part of the answer: a figure, a unit, a choice or a field's name.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from decimal import Decimal

from mendgate.mending import phrases
from mendgate.mending.kinds import EditKind
from mendgate.mending.names import field_names, split_name
from mendgate.mending.tree import Node
from mendgate.reading.dates import dates_in
from mendgate.reading.mentions import Mention
from mendgate.reading.numbers import CURRENCY, numbers_in
from mendgate.reading.units import Unit, unit_named, units_in
from mendgate.schema import Schema, kept_with
from mendgate.values.exact import Json
from mendgate.values.paths import leaves, values_under

_MOST_CHARS = 20_000
_RECOGNISED = (EditKind.PROSE, EditKind.COMMENT)
# Where no spaces part the words, each letter is a token. A sign ends one, as in "AB+".
_TOKEN = re.compile(
    r"[\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]"
    r"|[^\W_\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]++(?:[+-]++(?!\w))?"
)
# Digits with what is joined to them, and Chinese numerals but for 一, which starts common words.
_FIGURE = re.compile(
    r"(?<![a-z])[a-z]*+[-/_]?\d[\da-z]*+(?:[-/_.,:'][\da-z]++)*+|[〇二三四五六七八九十百千万]++"
)
_NUMBERING = re.compile(r"^[ \t]*+\d{1,2}[.)] (?=\S)", re.MULTILINE)
_CURRENCY = re.compile(rf"(?<![A-Za-z]){CURRENCY}(?![A-Za-z])")
_SENTENCE_END = re.compile(r"[.!?]\s|[。\n]")
_BOOLEAN = re.compile(r"(?<![a-z])(?:true|false)(?![a-z])", re.IGNORECASE)
_OFFERED = frozenset({"enum", "examples", "default"})
_FILLERS = frozenset({"name", "is", "has"})


def doubt_and_preamble(node: Node, schema: Schema) -> tuple[str, str]:
    """As `Mended` has them."""
    notes = [note for note in node.all_notes() if note.words]
    unknown = [note for note in notes if note.kind not in _RECOGNISED]
    preamble = "\n".join(note.words for note in unknown if note.leading)
    doubt = _doubt(
        "\n".join(note.words for note in notes if not note.leading),
        "\n".join(note.words for note in unknown if not note.leading),
        node.value,
        schema,
    )
    if preamble and not doubt and _announces_a_unit(preamble, node.value, schema):
        doubt = "the words before the answer give it another unit"
    return doubt, preamble


def _doubt(words: str, unrecognised: str, value: Json, schema: Schema) -> str:
    """Harmless words can still spell a choice, as in "This is a receipt"."""
    if len(words) > _MOST_CHARS:
        return "the words beside the answer are too many to check"
    if _names_another_choice(words, value, schema):
        return "the words beside the answer name a choice that it did not make"
    said = unrecognised and phrases.without_courtesies(_NUMBERING.sub("", unrecognised))
    if not said.strip():
        return ""
    tokens = _tokens(said)
    if any(name in tokens for name in _field_spellings(schema) or _spellings(_keys_in(value))):
        return "the words beside the answer name one of its fields"
    if _has_another_figure(said, value, schema):
        return "the words beside the answer hold a figure that it does not"
    named = _units(said) | _currencies(unrecognised) | _lone_symbols(said)
    if named and not named <= _units_stated(value, schema):
        return "the words beside the answer name a unit or a currency that it does not"
    return ""


def _announces_a_unit(preamble: str, value: Json, schema: Schema) -> bool:
    """Reasoning names all sorts of units, so only the last sentence counts, and only for a scale
    such as thousands or a rival to the answer's own unit."""
    last = _SENTENCE_END.split(preamble.rstrip()[-200:])[-1]
    if not (named := units_in(last.replace("_", " "))):
        return False
    own = _units_stated(value, schema)
    kinds = {unit.kind for unit in own} | {"scale"}
    has_numbers = any(type(leaf) in (int, Decimal) for _, leaf in leaves(value))
    return has_numbers and any(unit.kind in kinds for unit in named - own)


def _names_another_choice(words: str, value: Json, schema: Schema) -> bool:
    claims = {claim.lower() == "true" for claim in _BOOLEAN.findall(words)}
    if not (claims or _choices(schema)):
        return False
    written, said = _tokens(words), _tokens(phrases.without_courtesies(words))
    named = {
        choice.lower()
        for choice in _choices(schema)
        # Grade "A" is not the word "a".
        if (choice in written if choice.isupper() and len(choice) <= 4 else choice.lower() in said)
    }
    held = [leaf for _, leaf in leaves(value)] if named or claims else []
    flags = {leaf for leaf in held if isinstance(leaf, bool)}
    chosen = {_tokens(leaf).lower() for leaf in held if isinstance(leaf, str)}
    return not named <= chosen or any(flags == {not claim} for claim in claims)


def _has_another_figure(said: str, value: Json, schema: Schema) -> bool:
    """A figure is stated if it is spelt the same there, or has a reading that is."""
    mentions = _mentions(said)
    if not (mentions or _FIGURE.search(said)):
        return False
    stated = _stated(value, schema).lower()
    known = {mention.value for mention in _mentions(stated)}
    rest = list(said)
    for mention in mentions:
        if mention.value in known:
            rest[mention.start : mention.end] = " " * (mention.end - mention.start)
    # "One" is too often no count.
    if any(
        "".join(rest[m.start : m.end]).strip().lower() not in ("", "one", "once") for m in mentions
    ):
        return True
    spelt = set(_FIGURE.findall(stated))
    return not spelt.issuperset(_FIGURE.findall("".join(rest)))


def _mentions(text: str) -> list[Mention]:
    return [m for m in (*numbers_in(text, None), *dates_in(text, None, None)) if not m.part]


def _units(text: str) -> set[Unit]:
    after_figures = (unit_named(m.unit) for m in numbers_in(text, None) if m.unit != "$")
    return units_in(text) | {unit for unit in after_figures if unit}


def _lone_symbols(text: str) -> set[Unit]:
    """A symbol such as "ng" is a unit without a figure too, if little else is on its line."""
    lines = (line.strip(" /*#().").split() for line in text.splitlines())
    found = (unit_named(words[-1]) for words in lines if 0 < len(words) < 3)
    return {unit for unit in found if unit}


def _currencies(text: str) -> set[Unit]:
    """Also those that the table of units lacks."""
    signs = _CURRENCY.findall(text)
    return {unit for sign in signs for unit in units_in(sign) or [Unit("money", sign, None)]}


def _units_stated(value: Json, schema: Schema) -> set[Unit]:
    text = _stated(value, schema)
    endings = (unit_named(split_name(key)[-1]) for key in _keys_in(value))
    return _units(text) | _currencies(text) | {unit for unit in endings if unit}


def _stated(value: Json, schema: Schema) -> str:
    """To leave out the end of a long answer can only add doubt."""
    keys = (" ".join(split_name(key)) for key in _keys_in(value))
    own = "\n".join([*sorted(keys), *(str(leaf) for _, leaf in leaves(value))])
    return f"{own[:_MOST_CHARS]}\n{_stated_by(schema)}"


def _keys_in(value: Json) -> set[str]:
    return {step for path, _ in leaves(value) for step in path if isinstance(step, str)}


@kept_with
def _stated_by(schema: Schema) -> str:
    """Its descriptions and bounds. What it only offers, such as an enum's currencies, is not."""
    return "\n".join(
        str(leaf)
        for path, leaf in leaves(schema.document)
        if _OFFERED.isdisjoint(path) and not (path and str(path[-1]).startswith("$"))
    )


@kept_with
def _choices(schema: Schema) -> list[str]:
    enums = (found for found in values_under("enum", schema.document) if isinstance(found, list))
    members = [*(m for enum in enums for m in enum), *values_under("const", schema.document)]
    return [tokens for m in members if isinstance(m, str) and (tokens := _tokens(m)).strip()]


@kept_with
def _field_spellings(schema: Schema) -> list[str]:
    fields = field_names(schema)
    titles = (field.get("title") for field in fields.values() if isinstance(field, dict))
    return _spellings([*fields, *(title for title in titles if isinstance(title, str))])


def _spellings(names: Iterable[str]) -> list[str]:
    return list({spelt for name in names for spelt in _spelt(name) if spelt.strip()})


def _spelt(name: str) -> Iterator[str]:
    """Prose calls `dose_mg` the dose and `supplier_name` the supplier, and may use the plural."""
    parts = split_name(name)
    core = [part for part in parts if part not in _FILLERS and not unit_named(part)] or parts
    for words in ("".join(parts), " ".join(parts), " ".join(core)):
        yield from map(_tokens, (words, f"{words}s", words.removesuffix("s")))


def _tokens(text: str) -> str:
    """With a space before and after each, so that a search finds only whole ones."""
    return f" {' '.join(_TOKEN.findall(unicodedata.normalize('NFKC', text)))} "
