"""Choose the one answer among the candidates, or say why there is none."""

import re
from typing import NamedTuple

from mendgate.mending import remarks
from mendgate.mending.align.aligner import align
from mendgate.mending.extract.candidates import Search
from mendgate.mending.extract.fragments import EXTRA_CLOSERS, check_whole
from mendgate.mending.extract.relevance import concerns
from mendgate.mending.kinds import EditKind
from mendgate.mending.syntax import marks
from mendgate.mending.syntax.reader import Reading
from mendgate.mending.tree import NoAnswerError, Note
from mendgate.mending.validate.placeholders import echoes_schema, is_template
from mendgate.schema import Schema
from mendgate.values.exact import same
from mendgate.values.faults import FaultKind
from mendgate.values.paths import leaves

_NEAR = 200
_FENCE = r"(?:`{3,}+|~{3,}+)(?:[ \t]*+(?i:json[5c]?|javascript|js|python)\b|[\w-]*+(?=\r?\n))?+|`"
_TAG = (
    r"</?(?i:tool_calls?|tool_use|function_calls?|functioncall|tool|json|answer|final_answer"
    r"|output|response|result|s)>|<\|\w{1,30}\|>|\[TOOL_CALLS\]|<end_of_turn>"
)
_DRESSING = re.compile(rf"({_FENCE})|({_TAG})|([{marks.INVISIBLE}]++)")
_ONLY_DRESSING = re.compile(rf"(?:\s++|{_FENCE}|{_TAG}|[{marks.INVISIBLE}]++)*+")
_SET_OFF_BEFORE = re.compile(rf"(?:\A|[\n:：>`}}\]]|```\w++){marks.BLANK}*+\Z")
_SUBSCRIPTED = re.compile(r"(?<![`\w])[A-Za-z_]\w*+\Z")
_FIRST_KEY = re.compile(r"""\{\s*+["']([^"'\n]{0,80}+)["']\s*+:""")
_STARTS_LINE = re.compile(r"(?:\A|[\n>}\]]|```\w*+)[ \t,]*+\Z")
_ENDS_LINE = re.compile(r"[ \t\r,]*+(?:\Z|[\n<{\[]|```)")
_FUNCTION_TAG = re.compile(r"<function=([\w.-]{1,100})>\s*+\Z|\b([\w.]{1,100})\(\s*+\Z")


class Choice(NamedTuple):
    reading: Reading
    notes: tuple[Note, ...]
    """The edits that set the answer free of what was around it."""
    addressee: str | None
    """The tool that the text before the answer calls, if it names one."""


def choose(text: str, search: Search, schema: Schema) -> Choice:
    if search.ends_in_reasoning:
        message = "the text ends inside its reasoning, before any answer"
        raise NoAnswerError(FaultKind.CUT_OFF, message)
    real = rivals = [c for c in search.candidates if _is_rival(text, c, search, schema)]
    if len(rivals) > 1:
        real = [c for c in rivals if c.lost or not _says_nothing(c, schema)] or rivals[:1]
    if not any(_can_be_answer(text, c, schema) for c in real):
        message = "found no JSON answer" if text.strip() else "is empty"
        raise NoAnswerError(FaultKind.UNREADABLE, message)
    _check_agreement(text, real, schema)
    first = real[0]
    lead, introduction, tail = _words_around(text, search, rivals, real)
    if lead or tail:
        check_whole(lead, tail, text[first.start])
        _check_words(lead, introduction, tail, first, schema)
    call = _FUNCTION_TAG.search(lead[-_NEAR:]) if lead.rstrip()[-1:] in (">", "(") else None
    return Choice(first, _notes(text, search, real), call[1] or call[2] if call else None)


def _words_around(
    text: str, search: Search, rivals: list[Reading], real: list[Reading]
) -> tuple[str, str, str]:
    """What comes before the answer, the part of that which introduces it, and what comes after."""
    first, last = real[0], real[-1]
    end = first.end if last.lost and not last.lacks_only_brace else len(text)
    if len(search.candidates) == 1 and not search.asides:
        lead = text[search.start : first.start]
        return lead, lead, text[first.end : end]
    ignored = sorted([*search.asides, *((c.start, c.end) for c in search.candidates)])
    # Words before a template introduce the template, not the answer.
    templates = [c.end for c in rivals if c.end <= first.start]
    lead = _prose(text, search.start, first.start, ignored)
    introduction = _prose(text, templates[-1], first.start, ignored) if templates else lead
    return lead, introduction, _prose(text, first.end, end, ignored)


def _notes(text: str, search: Search, real: list[Reading]) -> tuple[Note, ...]:
    first = real[0]
    notes = [Note(EditKind.REASONING, text[: search.start], "", 0)] if search.start else []
    spans = [(first.start, first.end), (len(text), 0)]
    if search.asides or len(real) > 1:
        copies = [(c.start, c.end) for c in real[1:]]
        notes += [Note(EditKind.REASONING, text[a:b], "", a) for a, b in search.asides]
        notes += [Note(EditKind.REPEAT, text[a:b], "", a) for a, b in copies]
        spans = sorted([*search.asides, *copies, *spans])
    at = search.start
    for start, end in spans:
        if at < start and not (first.lost and not first.lacks_only_brace and at >= first.end):
            notes += _removals(text[at:start], at)
        at = end
    return tuple(notes)


def _before(text: str, candidate: Reading) -> str:
    return text[max(0, candidate.start - _NEAR) : candidate.start]


def _stands_alone(text: str, candidate: Reading, search: Search) -> bool:
    before = text[max(search.start, candidate.start - _NEAR) : candidate.start]
    starts_line = _STARTS_LINE.search(before.strip(marks.INVISIBLE))
    return bool(starts_line and (candidate.lost or _ENDS_LINE.match(text, candidate.end)))


def _is_rival(text: str, candidate: Reading, search: Search, schema: Schema) -> bool:
    value = candidate.node.value
    if candidate.lost or not isinstance(value, dict | list):
        return True
    citation = isinstance(value, list) and len(value) == 1 and type(value[0]) is int
    if concerns(value, schema) and not citation:
        return True
    if isinstance(value, list) and not schema.root.admits("array"):
        if any(isinstance(item, dict) for item in value) or len(search.candidates) == 1:
            return _stands_alone(text, candidate, search)
        return False
    announced = _before(text, candidate).rstrip().endswith(":")
    return announced or _stands_alone(text, candidate, search)


def _says_nothing(candidate: Reading, schema: Schema) -> bool:
    return is_template(candidate.node) or echoes_schema(candidate.node.value, schema)


def _can_be_answer(text: str, candidate: Reading, schema: Schema) -> bool:
    """In mid-sentence, [0, 1] is as likely a range as a list, and a bare word is just a word."""
    node = candidate.node
    if node.bare:
        return align(node, schema.root).whole
    if isinstance(node.value, dict) and schema.root.declared:
        return True
    if isinstance(node.value, dict | list):
        if _SUBSCRIPTED.search(_before(text, candidate)):
            return False
        worded = any(isinstance(leaf, str) for _, leaf in leaves(node.value))
        return worded or bool(_SET_OFF_BEFORE.search(_before(text, candidate)))
    return True


def _check_agreement(text: str, rivals: list[Reading], schema: Schema) -> None:
    first, last = rivals[0], rivals[-1]
    if len(rivals) == 1:
        if first.lost and _starts_again(text, first):
            raise NoAnswerError(FaultKind.AMBIGUOUS, "found a broken answer and then another")
        return
    if last.lost and last.end == len(text):
        raise NoAnswerError(FaultKind.CUT_OFF, "the text ends inside a further answer")
    if all(rival.node.whole for rival in rivals):
        meant = align(first.node, schema.root).value
        if all(same(meant, align(rival.node, schema.root).value) for rival in rivals[1:]):
            return
    raise NoAnswerError(FaultKind.AMBIGUOUS, f"found {len(rivals)} answers that differ")


def _starts_again(text: str, broken: Reading) -> bool:
    value = broken.node.value
    if not isinstance(value, dict) or not value:
        return False
    keys = _FIRST_KEY.finditer(text, max(broken.start + 2, _last_offset(broken)))
    first = next(iter(value))
    return any(key[1] == first for key in keys)


def _last_offset(broken: Reading) -> int:
    node = broken.node
    while node.members:
        *_, (_, inner) = node.steps()
        if inner.whole:
            return broken.end
        node = inner
    return (node.offset or 0) + 1


def _prose(text: str, start: int, end: int, ignored: list[tuple[int, int]]) -> str:
    pieces = []
    for skip_start, skip_end in ignored:
        if start <= skip_start < end:
            pieces.append(text[start:skip_start])
            start = skip_end
    return "\n\0".join([*pieces, text[start:end]])


def _check_words(lead: str, introduction: str, tail: str, answer: Reading, schema: Schema) -> None:
    dressing = _ONLY_DRESSING.fullmatch(lead + tail)
    if remarks.refuses(lead) or remarks.refuses(tail) or remarks.introduces_example(introduction):
        raise NoAnswerError(FaultKind.UNREADABLE, "found a refusal or an example, not an answer")
    value = answer.node.value
    if remarks.takes_back(tail) or (isinstance(value, dict) and remarks.contradicts(tail, value)):
        message = "the text after the answer corrects or qualifies it"
        raise NoAnswerError(FaultKind.AMBIGUOUS, message)
    # A schema with no required field would accept any braces that prose happens to hold.
    if isinstance(value, dict) and not (dressing or answer.lost or concerns(value, schema)):
        raise NoAnswerError(FaultKind.UNREADABLE, "found prose, and braces with none of the fields")


def _removals(around: str, offset: int) -> list[Note]:
    """Name what is removed: fences, tags and marks one by one, or else all of it as prose."""
    if not around.strip(" \t\r\n"):
        return []
    notes = []
    at = 0
    if offset and (closers := EXTRA_CLOSERS.match(around)):
        notes.append(Note(EditKind.EXTRA_CLOSER, closers[0], "", offset))
        at = closers.end()
    rest = around[at:]
    if not _ONLY_DRESSING.fullmatch(rest):
        return [*notes, Note(EditKind.PROSE, rest, "", offset + at)]
    for piece in _DRESSING.finditer(around, at):
        kind = EditKind.FENCE if piece[1] else EditKind.TAGS if piece[2] else EditKind.INVISIBLE
        notes.append(Note(kind, piece[0], "", offset + piece.start()))
    return notes or [Note(EditKind.INVISIBLE, around, "", offset)]
