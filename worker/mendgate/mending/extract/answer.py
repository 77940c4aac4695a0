"""From a model's output to the tree of its one answer."""

import re
from contextlib import suppress

from mendgate.mending.align.aligner import align
from mendgate.mending.align.wrappers import unwrap
from mendgate.mending.extract.candidates import find_candidates
from mendgate.mending.extract.choice import choose
from mendgate.mending.extract.comments import with_comments
from mendgate.mending.extract.prose import afterword, check_lead, removals
from mendgate.mending.extract.responses import response_in
from mendgate.mending.kinds import EditKind
from mendgate.mending.names import fold
from mendgate.mending.syntax.endings import cut_short, settle_ending
from mendgate.mending.syntax.reader import read
from mendgate.mending.syntax.strict import is_ordinary, parse_strictly, read_fenced
from mendgate.mending.target import Target, target_of
from mendgate.mending.tree import (
    Flaw,
    NoAnswerError,
    Node,
    Note,
    container,
    from_value,
    plain,
    several_calls,
)
from mendgate.reading.finish_reasons import has_called, has_ended, is_cut_off, was_refused
from mendgate.reading.messages import Response
from mendgate.reading.responses import as_data
from mendgate.schema import compile_schema
from mendgate.schema.places import Place
from mendgate.values.exact import Json, same
from mendgate.values.faults import ErrorCode, FaultKind
from mendgate.values.limits import MAX_OUTPUT_CHARS, TooLargeError
from mendgate.values.paths import ABSENT, steps_of

_ESCAPED_WITHOUT_QUOTES = re.compile(r'\s*+[{\[](?:[\s{\[]|\\n)*+\\"')


def extract(text: Json, target: Target, ending: str | None) -> tuple[Node, bool]:
    """The answer, and whether the text was JSON as it stood. `ending` is the finish reason."""
    given = as_data(text)
    node, strict = _outermost(given, target, ending)
    # A cut that the record reports is of the answer, and not of a response around it.
    whole = _outermost(given, target, None)[0] if strict and is_cut_off(ending) else node
    value = given if not isinstance(given, str) else whole.value if whole.whole else None
    response = response_in(value, whole, target, known=given is not text)
    if response is None:
        return node, strict
    if is_cut_off(ending) or not response.finish_reason:
        response.finish_reason = ending
    inner = _from_response(whole, response, target)
    notes = (*whole.all_notes(), Note(EditKind.RESPONSE, "the response around the answer"))
    return inner.noting(*notes), False


def _from_response(outer: Node, response: Response, target: Target) -> Node:
    words = response.text
    if not response.calls:
        return _outermost(words, target, response.finish_reason)[0]
    answers = [call for call in response.calls if target.may_answer(call.name)]
    if len(answers) > 1 and not target.wants_list:
        raise several_calls(len(answers))
    unchecked = [call.name or "" for call in response.calls if not target.check_tool(call.name)]
    # Gemini and Ollama end a call as they end a text.
    ending = "tool_calls" if has_ended(response.finish_reason) else response.finish_reason
    given = [call.arguments for call in response.calls]
    if target.wants_list:
        node = _as_items(given, outer, target, ending)
    else:
        node = _arguments(given[0], outer, target, ending)
    notes = [*_before_a_call(words, node, target), *afterword(response.afterword, target)]
    return node.noting(*notes, *(Note(EditKind.UNKNOWN_WRAPPER, name) for name in unchecked[:1]))


def _before_a_call(words: str, arguments: Node, target: Target) -> list[Note]:
    """Reasoning or a copy of the call may stand there, but no other answer."""
    start, has_a_call = 0, False
    with suppress(NoAnswerError):  # A call may come before the end of the reasoning.
        found = find_candidates(words, target, None)
        start, has_a_call = found.start, any(c.tool is not None for c in found.candidates)
    notes, words = [Note(EditKind.REASONING, words[:start])] * bool(start), words[start:]
    if not (has_a_call or "{" in words):
        check_lead(words, words, call=True)
        return notes + removals(words, target, before=True)
    copy = unwrap(_outermost(words, target, None)[0], target, strict=False)
    if not (copy.whole and same(*(align(each, target.root).value for each in (copy, arguments)))):
        raise NoAnswerError(FaultKind.AMBIGUOUS, "found a response with more than one answer")
    return [*notes, Note(EditKind.REPEAT, words), *copy.all_notes()]


def _arguments(given: Json, outer: Node, target: Target, ending: str | None) -> Node:
    if isinstance(given, dict) and (parsed := _node_of(given, outer)):
        return cut_short(parsed) if is_cut_off(ending) else parsed
    return _outermost(given, target, ending)[0]


def _as_items(given: list[Json], outer: Node, target: Target, ending: str | None) -> Node:
    """Each call gives one item of the list, unless one call holds the whole list."""
    endings = [*["tool_calls"] * (len(given) - 1), ending]
    anything = target_of(compile_schema(True).root)
    items = [_arguments(a, outer, anything, end) for a, end in zip(given, endings, strict=True)]
    fields = {fold(name) for item in target.items for name in item.declared}
    only = items[0].value if len(items) == 1 else None
    if isinstance(only, list) or (isinstance(only, dict) and fields.isdisjoint(map(fold, only))):
        return items[0]
    if ending is None or has_ended(ending):
        return container(items)
    return container(items, flaw=Flaw(FaultKind.CUT_OFF, "further calls may have been cut off"))


def _node_of(part: Json, whole: Node) -> Node | None:
    """The node knows how each number was written, which its value does not."""
    if whole.value is part:
        return whole
    holders = (step for step, item in steps_of(whole.value) if isinstance(item, dict | list))
    return next(filter(None, (_node_of(part, whole.member(step)) for step in holders)), None)


def _outermost(text: Json, target: Target, ending: str | None) -> tuple[Node, bool]:
    cut_off = is_cut_off(ending)
    if not isinstance(text, str):
        return cut_short(from_value(text)) if cut_off else from_value(text), True
    if len(text) > MAX_OUTPUT_CHARS:
        raise TooLargeError(f"The output is longer than {MAX_OUTPUT_CHARS:,} characters")
    if (value := parse_strictly(text)) is not ABSENT:
        return _from_json(text, value, target, ending), True
    if (node := read_fenced(text)) and not target.root.declared.isdisjoint(node.value):
        return cut_short(node) if cut_off else node, False
    if not (cut_off or text.strip()) and _needs_no_arguments(target.root, ending):
        return container({}, 0, (Note(EditKind.EMPTY_ARGUMENTS, text, "{}"),)), False
    try:
        return _from_other_text(text, target, ending), False
    except NoAnswerError as why:
        if not cut_off or why.kind is FaultKind.CUT_OFF:
            raise
        if was_refused(ending):
            message = "the model or its provider refused to answer"
            raise NoAnswerError(FaultKind.UNREADABLE, message, ErrorCode.REFUSED) from why
        raise NoAnswerError(FaultKind.CUT_OFF, f"the text was cut off, and {why.message}") from why


def _from_json(text: str, value: Json, target: Target, ending: str | None) -> Node:
    if is_ordinary(text, value):
        return cut_short(plain(value)) if is_cut_off(ending) else plain(value)
    start = len(text) - len(text.lstrip())
    return settle_ending(text, read(text, start, strict=True, quick=True), ending, target.root)


def _from_other_text(text: str, target: Target, ending: str | None) -> Node:
    if _ESCAPED_WITHOUT_QUOTES.match(text):
        inner = parse_strictly(f'"{text.strip()}"')
        if inner is not ABSENT and (value := parse_strictly(inner)) is not ABSENT:
            note = Note(EditKind.DOUBLE_ENCODING, text, inner)
            return _from_json(inner, value, target, ending).noting(note)
    reading, notes = choose(find_candidates(text, target, ending), target)
    if reading.tool is not None and reading.node.flaw and reading.node.is_gap:
        raise NoAnswerError(*reading.node.flaw)
    node = settle_ending(text, reading, ending, target.root)
    return (with_comments(text, node) if reading.irregular else node).noting(*notes)


def _needs_no_arguments(root: Place, ending: str | None) -> bool:
    """Where there are optional ones, only the finish reason shows that none were lost."""
    takes_none = not root.declared and all(
        branch.types == frozenset({"object"})
        and "patternProperties" not in branch.merged
        and branch.merged.get("additionalProperties", "properties" not in branch.merged) is False
        for branch in root.branches
    )
    return root.accepts({}) and (takes_none or has_called(ending))
