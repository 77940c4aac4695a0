"""Choose the one answer among the candidates, or say why there is none."""

import re

from mendgate.mending import marks
from mendgate.mending.align.aligner import align
from mendgate.mending.extract.candidates import Search, without_reasoning_tags
from mendgate.mending.extract.comments import with_comments
from mendgate.mending.extract.prose import Around, afterword, check_around, removals
from mendgate.mending.kinds import EditKind
from mendgate.mending.names import concerns
from mendgate.mending.placeholders import echoes_schema, is_template
from mendgate.mending.syntax.reader import Reading
from mendgate.mending.target import Target
from mendgate.mending.tree import NoAnswerError, Note, several_calls
from mendgate.schema.places import Place
from mendgate.values.exact import same
from mendgate.values.faults import FaultKind
from mendgate.values.paths import ABSENT, leaves, value_at

_NEAR = 200
_SET_OFF_BEFORE = re.compile(rf"(?:\A|[\n:：>`}}\]]|```\w++){marks.BLANK}*+\Z")
_SUBSCRIPTED = re.compile(r"(?<![`\w])[A-Za-z_]\w*+\Z")
_KEY = re.compile(r"""["']([^"'\n]{0,80}+)["']\s*+:""")
_FIRST_KEY = re.compile(rf"\{{\s*+{_KEY.pattern}")
_NO_MORE_JSON = re.compile(r"""[ \t\r]*+\n\s*+[^,\]"'{]| ++\w[^"]*+\Z""")
_STARTS_LINE = re.compile(r"(?:\A|[\n>}\]]|```\w*+)[ \t,]*+\Z")
_ENDS_LINE = re.compile(r"[ \t\r,]*+(?:\Z|[\n<{\[]|```)")
_NEW_PROMPT = re.compile(r"^#{1,4} ", re.MULTILINE)
_EMPTY = re.compile(r"\{\s*+\}\s*+")


def choose(search: Search, target: Target) -> tuple[Reading, list[Note]]:
    """The answer, and the edits that set it free of what was around it."""
    text, root = search.text, target.root
    empty = _without_empty_opening(text, search)
    real = rivals = [c for c in search.candidates if _is_rival(text, c, search, root)]
    if len(rivals) > 1:
        real = [c for c in rivals if not _says_nothing(c, root)] or rivals[:1]
    if not any(_can_be_answer(text, c, root) for c in real):
        message = "found no JSON answer" if text.strip() else "is empty"
        raise NoAnswerError(FaultKind.UNREADABLE, message)
    unchecked = [c for c in real if c.tool and not target.check_tool(c.tool)]
    _check_agreement(text, real, root)
    check_around(text, _words_around(text, search, rivals, real), real[0], target)
    notes = empty + _notes(search, rivals, real, target)
    notes += [Note(EditKind.UNKNOWN_WRAPPER, c.tool or "") for c in unchecked[:1]]
    # Reasoning that leads to an answer is overruled by it. What follows it may take it back.
    later = [without_reasoning_tags(text[a:b]) for a, b in search.asides if a >= real[-1].end]
    notes += afterword("\n".join([*later, _after_the_break(text, real[-1])]), target)
    return _without_restated(text, real[0]), notes


def _after_the_break(text: str, answer: Reading) -> str:
    """The words that follow what is left unread of a broken answer."""
    end = text.rfind("}") + 1
    if not answer.lost or answer.lacks_only_brace or end <= answer.start:
        return ""
    # A string that has lost its quote is read to the end of the text, past its fence.
    is_fenced = "```" in text[: answer.start] and text[end:].lstrip().startswith("```")
    return text[end:] if is_fenced or (end > answer.end and _NO_MORE_JSON.match(text, end)) else ""


def _without_restated(text: str, answer: Reading) -> Reading:
    """A key that comes again in the unread part of a broken answer may have another value there."""
    node = answer.node
    if not (answer.lost and isinstance(node.value, dict)):
        return answer
    why = FaultKind.SYNTAX, "may be written again, after the place where the JSON breaks"
    keys = node.value.keys() & _KEY.findall(text, answer.end)
    return answer._replace(node=node.replacing({k: node.member(k).as_gap(*why) for k in keys}))


def _without_empty_opening(text: str, search: Search) -> list[Note]:
    """A stream opens a call with empty arguments, and some clients join the real ones to them."""
    if len(search.candidates) < 2:
        return []
    empty, answer = search.candidates[:2]
    if text[answer.start] != "{" or not _EMPTY.fullmatch(text, empty.start, answer.start):
        return []
    search.candidates[:2] = [answer._replace(start=empty.start)]
    return [Note(EditKind.EMPTY_OBJECT, "{}")]


def _words_around(text: str, search: Search, rivals: list[Reading], real: list[Reading]) -> Around:
    first, last = real[0], real[-1]
    end = first.end if last.lost and not last.lacks_only_brace else len(text)
    if len(search.candidates) == 1 and not search.asides:
        lead = text[search.start : first.start]
        return Around(lead, lead, text[first.end : end])
    if rivals[-1] is not last and (heading := _NEW_PROMPT.search(text, last.end, rivals[-1].start)):
        # The model ran on and wrote the next prompt, from its heading to its template.
        end = heading.start()
    # A short list, such as [3], may be a citation or an offer, so it stays among the words.
    values = [c for c in search.candidates if c.end - c.start > 12 or c in rivals]
    ignored = sorted([*search.asides, *((c.start, c.end) for c in values)])
    templates = [c.end for c in rivals if c.end <= first.start]
    lead = _prose(text, search.start, first.start, ignored)
    introduction = _prose(text, templates[-1], first.start, ignored) if templates else lead
    return Around(lead, introduction, _prose(text, first.end, end, ignored))


def _notes(
    search: Search, rivals: list[Reading], real: list[Reading], target: Target
) -> list[Note]:
    text, first = search.text, real[0]
    notes = [Note(EditKind.REASONING, text[: search.start])] if search.start else []
    spans = [(first.start, first.end), (len(text), 0)]
    if search.asides or len(rivals) > 1:
        copies = [(c.start, c.end) for c in real[1:]]
        templates = [(c.start, c.end) for c in rivals if c not in real]
        notes += [Note(EditKind.UNKNOWN_PROSE, text[a:b]) for a, b in templates]
        notes += [Note(EditKind.REASONING, text[a:b]) for a, b in search.asides]
        notes += [Note(EditKind.REPEAT, text[a:b]) for a, b in copies]
        remarks = (with_comments(text, c.node).all_notes() for c in real[1:])
        notes += [note for found in remarks for note in found if note.words]
        spans = sorted([*search.asides, *copies, *templates, *spans])
    at = search.start
    for start, end in spans:
        if at < start and not (first.lost and not first.lacks_only_brace and at >= first.end):
            notes += removals(text[at:start], target, before=at < first.end)
        at = end
    return notes


def _before(text: str, candidate: Reading) -> str:
    return text[max(0, candidate.start - _NEAR) : candidate.start]


def _stands_alone(text: str, candidate: Reading, search: Search) -> bool:
    before = text[max(search.start, candidate.start - _NEAR) : candidate.start]
    starts_line = _STARTS_LINE.search(before.strip(marks.INVISIBLE))
    return bool(starts_line and (candidate.lost or _ENDS_LINE.match(text, candidate.end)))


def _is_rival(text: str, candidate: Reading, search: Search, root: Place) -> bool:
    value = candidate.node.value
    if candidate.lost or candidate.tool is not None or not isinstance(value, dict | list):
        return True
    citation = isinstance(value, list) and len(value) == 1 and type(value[0]) is int
    if concerns(value, root) and not citation:
        return True
    if isinstance(value, list) and not root.admits("array"):
        if any(isinstance(item, dict) for item in value) or len(search.candidates) == 1:
            return _stands_alone(text, candidate, search)
        return False
    announced = _before(text, candidate).rstrip().endswith(":")
    return announced or _stands_alone(text, candidate, search)


def _says_nothing(candidate: Reading, root: Place) -> bool:
    if candidate.lost or candidate.tool:
        return False
    return is_template(candidate.node) or echoes_schema(candidate.node.value, root)


def _can_be_answer(text: str, candidate: Reading, root: Place) -> bool:
    """In mid-sentence, [0, 1] is as likely a range as a list, and a bare word is just a word."""
    node = candidate.node
    if candidate.tool is not None or (isinstance(node.value, dict) and root.declared):
        return True
    if not isinstance(node.value, dict | list):
        return not node.bare or align(node, root).whole
    before = _before(text, candidate)
    worded = any(isinstance(leaf, str) for _, leaf in leaves(node.value))
    return not _SUBSCRIPTED.search(before) and (worded or bool(_SET_OFF_BEFORE.search(before)))


def _check_agreement(text: str, rivals: list[Reading], root: Place) -> None:
    first, last = rivals[0], rivals[-1]
    if len(rivals) == 1:
        if first.lost and _starts_again(text, first):
            raise NoAnswerError(FaultKind.AMBIGUOUS, "found a broken answer and then another")
        return
    if last.lost and last.end == len(text):
        raise NoAnswerError(FaultKind.CUT_OFF, "the text ends inside a further answer")
    if all(with_comments(text, rival.node).whole for rival in rivals):
        meant = align(first.node, root).value
        if all(same(meant, align(rival.node, root).value) for rival in rivals[1:]):
            return
    calls = (r.tool or value_at(r.node.value, ("arguments",)) is not ABSENT for r in rivals)
    if all(calls) and not root.admits("array"):
        raise several_calls(len(rivals))
    raise NoAnswerError(FaultKind.AMBIGUOUS, f"found {len(rivals)} answers that differ")


def _starts_again(text: str, broken: Reading) -> bool:
    """Its first key opens another object, after the part of it that was read whole."""
    node = broken.node
    if not isinstance(node.value, dict) or not node.value:
        return False
    first = next(iter(node.value))
    while node.value and not node.whole:
        _, node = node.steps()[-1]
    at = broken.end if node.whole else (node.offset or 0) + 1
    return any(key[1] == first for key in _FIRST_KEY.finditer(text, max(broken.start + 2, at)))


def _prose(text: str, start: int, end: int, ignored: list[tuple[int, int]]) -> str:
    pieces = []
    for skip_start, skip_end in ignored:
        if start <= skip_start < end:
            pieces.append(text[start:skip_start])
            start = skip_end
    return "\n\0".join([*pieces, text[start:end]])
