"""From a model's output to the tree of its one answer."""

import re

from mendgate.mending.align.wrappers import check_tool
from mendgate.mending.extract.candidates import find_candidates
from mendgate.mending.extract.choice import choose
from mendgate.mending.extract.shortcuts import from_fence, from_strict, may_be_strict
from mendgate.mending.kinds import EditKind
from mendgate.mending.syntax.endings import cut_short, is_cut_off, settle_ending
from mendgate.mending.syntax.reader import read
from mendgate.mending.syntax.strict import parse_strictly
from mendgate.mending.tree import NoAnswerError, Node, Note, from_value
from mendgate.schema import Schema
from mendgate.values.exact import Json
from mendgate.values.faults import FaultKind
from mendgate.values.limits import MAX_OUTPUT_CHARS, TooLargeError
from mendgate.values.paths import ABSENT

_ESCAPED_WITHOUT_QUOTES = re.compile(r'\s*+[{\[](?:[\s{\[]|\\n)*+\\"')


def extract(text: Json, schema: Schema, ending: str | None, name: str | None) -> tuple[Node, bool]:
    """The answer, and whether the text was JSON as it stood. `ending` is the finish reason."""
    cut_off = is_cut_off(ending)
    if not isinstance(text, str):
        return cut_short(from_value(text)) if cut_off else from_value(text), True
    if len(text) > MAX_OUTPUT_CHARS:
        raise TooLargeError(f"The output is longer than {MAX_OUTPUT_CHARS:,} characters")
    value = parse_strictly(text) if may_be_strict(text) else ABSENT
    strict = value is not ABSENT
    if node := from_strict(text, value) if strict else from_fence(text, schema):
        return cut_short(node) if cut_off else node, strict
    if strict:
        node = _from_json(text, schema, ending)
        # Valid JSON stands as JSON reads it, even where its escapes look like LaTeX or a path.
        if not (node.whole or cut_off) and (as_json := from_value(value)).fits(schema.root):
            node = as_json
        return node, True
    try:
        return _from_other_text(text, schema, ending, name), False
    except NoAnswerError as why:
        if not cut_off or why.kind is FaultKind.CUT_OFF:
            raise
        raise NoAnswerError(FaultKind.CUT_OFF, f"the text was cut off, and {why.message}") from why


def _from_json(text: str, schema: Schema, ending: str | None) -> Node:
    reading = read(text, len(text) - len(text.lstrip()), strict=True, quick=True)
    return settle_ending(text, reading, ending, schema.root)


def _from_other_text(text: str, schema: Schema, ending: str | None, name: str | None) -> Node:
    if _ESCAPED_WITHOUT_QUOTES.match(text):
        inner = parse_strictly(f'"{text.strip()}"')
        if inner is not ABSENT and parse_strictly(inner) is not ABSENT:
            note = Note(EditKind.DOUBLE_ENCODING, text, inner, 0)
            return _from_json(inner, schema, ending).noting(note)
    answer = choose(text, find_candidates(text, schema), schema)
    if answer.addressee:
        check_tool(answer.addressee, schema, name)
    return settle_ending(text, answer.reading, ending, schema.root).noting(*answer.notes)
