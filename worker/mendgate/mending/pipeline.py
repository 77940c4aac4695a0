"""The stages in order: find the candidates, read, choose one, align it, fill it, validate."""

import re
from collections.abc import Mapping

from mendgate.mending.align.aligner import align
from mendgate.mending.align.fill import fill
from mendgate.mending.align.wrappers import may_be_envelope, other_tool, unwrap
from mendgate.mending.extract.candidates import find_candidates
from mendgate.mending.extract.choice import choose
from mendgate.mending.kinds import EditKind
from mendgate.mending.outcome import Mended
from mendgate.mending.shortcuts import from_fence, from_strict, may_be_strict
from mendgate.mending.syntax.endings import cut_short, is_cut_off, settle_ending
from mendgate.mending.syntax.reader import read
from mendgate.mending.tree import Flaw, Node, Note, from_value
from mendgate.mending.validate.placeholders import echoes_schema, without_blanks
from mendgate.mending.validate.report import edits_of, no_reading, verdict
from mendgate.schema import Schema, SchemaSource, compile_schema
from mendgate.values.exact import Json, loads
from mendgate.values.faults import FaultKind
from mendgate.values.limits import MAX_OUTPUT_CHARS, TooLargeError
from mendgate.values.paths import ABSENT

_ESCAPED_WITHOUT_QUOTES = re.compile(r'\s*+[{\[](?:[\s{\[]|\\n)*+\\"')
_ECHO = Flaw(FaultKind.UNREADABLE, "found the schema itself, not an answer")


def mend(
    text: Json,
    schema: SchemaSource,
    *,
    finish_reason: str | None = None,
    context: Mapping[str, Json] | None = None,
    name: str | None = None,
) -> Mended:
    """Mend a model's output where it has one possible meaning, and say what is wrong where not.

    `text` is the raw output, or a value that is already parsed. `schema` is a JSON Schema or a
    pydantic model. `finish_reason` is the provider's. `context` holds values for required fields
    that the model left out. `name` is the tool's or the schema's, to check an envelope against.

    Raises TooLargeError or InvalidSchemaError, and nothing else whatever the text.
    """
    compiled = compile_schema(schema)
    cut_off = is_cut_off(finish_reason)
    if not isinstance(text, str):
        node = from_value(text)
        return _conclude(cut_short(node) if cut_off else node, compiled, context, name, strict=True)
    if len(text) > MAX_OUTPUT_CHARS:
        raise TooLargeError(f"The output is longer than {MAX_OUTPUT_CHARS:,} characters")
    value = _parse_strictly(text) if may_be_strict(text) else ABSENT
    sound = from_fence(text, compiled) if value is ABSENT else from_strict(text, value)
    found: Node | Flaw
    if sound is None:
        found = _read(text, compiled, finish_reason, name, strict=value is not ABSENT)
    elif cut_off:
        found = cut_short(sound)
    elif _stands(sound, compiled):
        return Mended(sound.value, edits_of(sound))
    else:
        found = sound
    if isinstance(found, Flaw):
        if cut_off and found.kind is not FaultKind.CUT_OFF:
            found = Flaw(FaultKind.CUT_OFF, f"the text was cut off, and {found.message}")
        return no_reading(found, compiled)
    if value is not ABSENT and not found.whole and not cut_off:
        # Valid JSON stands as JSON reads it, even where its escapes look like LaTeX or a path.
        as_json = from_value(value)
        if as_json.whole and compiled.root.accepts(value):
            found = as_json
    return _conclude(found, compiled, context, name, strict=value is not ABSENT)


def _parse_strictly(text: str) -> Json:
    try:
        return loads(text.encode())
    except ValueError:
        return ABSENT


def _stands(sound: Node, schema: Schema) -> bool:
    """Whether the later stages would find nothing to do."""
    return (
        sound.fits(schema.root)
        and not may_be_envelope(sound.value, schema)
        and not echoes_schema(sound.value, schema)
        and not schema.model_errors(sound.value)
    )


def _read(
    text: str, schema: Schema, finish_reason: str | None, name: str | None, *, strict: bool
) -> Node | Flaw:
    if strict:
        reading = read(text, len(text) - len(text.lstrip()), strict=True, quick=True)
        return settle_ending(text, reading, finish_reason, schema.root)
    if _ESCAPED_WITHOUT_QUOTES.match(text):
        inner = _parse_strictly(f'"{text.strip()}"')
        if inner is not ABSENT and _parse_strictly(inner) is not ABSENT:
            found = _read(inner, schema, finish_reason, name, strict=True)
            note = Note(EditKind.DOUBLE_ENCODING, text, inner, 0)
            return found if isinstance(found, Flaw) else found.noting(note)
    search = find_candidates(text, schema)
    answer = choose(text, search, schema)
    if isinstance(answer, Flaw):
        return answer
    if answer.addressee and (flaw := other_tool(answer.addressee, schema, name)):
        return flaw
    return settle_ending(text, answer.reading, finish_reason, schema.root).noting(*answer.notes)


def _conclude(
    node: Node,
    schema: Schema,
    context: Mapping[str, Json] | None,
    name: str | None,
    *,
    strict: bool,
) -> Mended:
    if echoes_schema(node.value, schema):
        return no_reading(_ECHO, schema)
    unwrapped = unwrap(node, schema, name)
    if isinstance(unwrapped, Flaw):
        return no_reading(unwrapped, schema)
    if unwrapped.is_gap and unwrapped.flaw and unwrapped.flaw.kind is FaultKind.CUT_OFF:
        scalars = ("string", "number", "boolean")
        if not any(map(schema.root.admits, scalars)):
            return no_reading(unwrapped.flaw, schema)
    if not (strict and node.fits(schema.root)):
        node = align(unwrapped, schema.root)
        if context or schema.has_const:
            node = fill(node, schema.root, context)
    return verdict(without_blanks(node, schema), schema)
