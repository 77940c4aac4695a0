"""Choose the one answer among the candidates, or say why there is none."""

import re
from typing import NamedTuple

from mendgate.mending.align.aligner import align
from mendgate.mending.extract import remarks
from mendgate.mending.extract.candidates import Search
from mendgate.mending.extract.relevance import concerns
from mendgate.mending.kinds import EditKind
from mendgate.mending.syntax import marks
from mendgate.mending.syntax.reader import Reading
from mendgate.mending.tree import Flaw, Note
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
_KEY = r"""["'][\w -]{1,80}+["'][ \t]*+:"""
_HEAD_LOST = re.compile(rf"(?:{_KEY}|[\[{{]|[\"}}\]],|\{{[^{{}}]{{0,80}}:)\s*+\Z")
_HEAD_ENDS = (":", "[", "{", ",")
_GOES_ON = re.compile(
    rf"""[\s}}\]]*+(?:,?\s*+{_KEY}|,\s*+(?:["'{{\[]|-?[0-9.]++\s*+(?:,|\Z)|\w++:|\Z)|,?\s*+{marks.ELLIPSIS})"""
    r"""|["']|[ \t]*+[+*|][ \t]*+[0-9{\["]"""
)
_STRAY_END = re.compile(r"""["'][ \t]*+\}|"\s*+[}\]]|\n[ \t]*+\}""")
_EXTRA_CLOSERS = re.compile(r"(?:\s*+[}\]])++")
_NEW_BLOCK = re.compile(
    r"(?:```[ \t]*+json|<tool_call>|(?:answer|version|json|final)\W{0,2}:\W{0,2})\Z", re.IGNORECASE
)
_FUNCTION_TAG = re.compile(r"<function=([\w.-]{1,100})>\s*+\Z|\b([\w.]{1,100})\(\s*+\Z")


class Choice(NamedTuple):
    reading: Reading
    notes: tuple[Note, ...]
    """The edits that set the answer free of what was around it."""
    addressee: str | None
    """The tool that the text before the answer calls, if it names one."""


def choose(text: str, search: Search, schema: Schema) -> Choice | Flaw:
    if search.ends_in_reasoning:
        return Flaw(FaultKind.CUT_OFF, "the text ends inside its reasoning, before any answer")
    rivals = [c for c in search.candidates if _is_rival(text, c, search, schema)]
    real = rivals
    if len(rivals) > 1:
        real = [c for c in rivals if c.lost or not _says_nothing(c, schema)] or rivals[:1]
    if not any(_can_be_answer(text, c, schema) for c in real):
        return Flaw(FaultKind.UNREADABLE, "found no JSON answer" if text.strip() else "is empty")
    if flaw := _disagreement(text, real, schema):
        return flaw
    first = real[0]
    lead, introduction, tail = _words_around(text, search, rivals, real)
    if (lead or tail) and (flaw := _objection(text, lead, introduction, tail, first, schema)):
        return flaw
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


def _objection(
    text: str, lead: str, introduction: str, tail: str, answer: Reading, schema: Schema
) -> Flaw | None:
    flaw = _fragment(lead, tail, text[answer.start]) or _disowned(lead, introduction, tail, answer)
    if flaw is None and _is_stray(answer, lead + tail, schema):
        return Flaw(FaultKind.UNREADABLE, "found prose, and braces with none of the fields")
    return flaw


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


def _is_stray(answer: Reading, around: str, schema: Schema) -> bool:
    """A schema with no required field would accept any braces that prose happens to hold."""
    value = answer.node.value
    unrelated = isinstance(value, dict) and not answer.lost and not concerns(value, schema)
    return unrelated and not _ONLY_DRESSING.fullmatch(around)


def _disagreement(text: str, rivals: list[Reading], schema: Schema) -> Flaw | None:
    first, last = rivals[0], rivals[-1]
    if len(rivals) == 1:
        restarted = first.lost and _starts_again(text, first)
        return (
            Flaw(FaultKind.AMBIGUOUS, "found a broken answer and then another")
            if restarted
            else None
        )
    if last.lost and last.end == len(text):
        return Flaw(FaultKind.CUT_OFF, "the text ends inside a further answer")
    if all(rival.node.whole for rival in rivals):
        meant = align(first.node, schema.root).value
        if all(same(meant, align(rival.node, schema.root).value) for rival in rivals[1:]):
            return None
    return Flaw(FaultKind.AMBIGUOUS, f"found {len(rivals)} answers that differ")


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


def _fragment(lead: str, tail: str, opener: str) -> Flaw | None:
    """Signs that the brackets hold only a part of what the model wrote."""
    near = lead.rstrip()[-_NEAR:]
    if (near.endswith(_HEAD_ENDS) and _HEAD_LOST.search(near)) or _is_enclosed(lead, tail):
        return Flaw(FaultKind.SYNTAX, "found a value whose opening is missing or broken")
    if not tail or tail.isspace():
        return None
    closers = _EXTRA_CLOSERS.match(tail)
    rest = tail[closers.end() :] if closers else tail
    closer = "]" if opener == "[" else "}"
    other_kind = bool(closers and closers[0].replace(closer, "").strip())
    unopened = other_kind or rest.count(closer) > rest.count(opener)
    if unopened or _GOES_ON.match(tail) or _STRAY_END.search(rest):
        return Flaw(FaultKind.SYNTAX, "the JSON closes early, and more of it follows")
    near = tail.rstrip()[-_NEAR:]
    if (near[-1] in "nN>" or ":" in near[-3:]) and _NEW_BLOCK.search(near):
        return Flaw(FaultKind.CUT_OFF, "the text ends where a further answer begins")
    return None


def _is_enclosed(lead: str, tail: str) -> bool:
    return ("{" in lead or "[" in lead) and any(
        lead.count(opener) > lead.count(closer)
        and (tail.count(closer) > tail.count(opener) or lead.lstrip().startswith(opener))
        for opener, closer in ("{}", "[]")
    )


def _disowned(lead: str, introduction: str, tail: str, answer: Reading) -> Flaw | None:
    if len(lead) + len(tail) < 16 and _ONLY_DRESSING.fullmatch(lead + tail):
        return None
    if remarks.refuses(lead) or remarks.refuses(tail) or remarks.introduces_example(introduction):
        return Flaw(FaultKind.UNREADABLE, "found a refusal or an example, not an answer")
    fields = answer.node.value if isinstance(answer.node.value, dict) else {}
    if remarks.takes_back(tail) or remarks.contradicts(tail, fields):
        return Flaw(FaultKind.AMBIGUOUS, "the text after the answer corrects or qualifies it")
    return None


def _removals(around: str, offset: int) -> list[Note]:
    """Name what is removed: fences, tags and marks one by one, or else all of it as prose."""
    if not around.strip(" \t\r\n"):
        return []
    notes = []
    at = 0
    if offset and (closers := _EXTRA_CLOSERS.match(around)):
        notes.append(Note(EditKind.EXTRA_CLOSER, closers[0], "", offset))
        at = closers.end()
    rest = around[at:]
    if not _ONLY_DRESSING.fullmatch(rest):
        return [*notes, Note(EditKind.PROSE, rest, "", offset + at)]
    for piece in _DRESSING.finditer(around, at):
        kind = EditKind.FENCE if piece[1] else EditKind.TAGS if piece[2] else EditKind.INVISIBLE
        notes.append(Note(kind, piece[0], "", offset + piece.start()))
    return notes or [Note(EditKind.INVISIBLE, around, "", offset)]
