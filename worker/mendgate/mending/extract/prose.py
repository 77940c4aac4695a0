"""The words around the answer: refuse if they disown it, and score them by what is recognised."""

import re
from typing import NamedTuple

from mendgate.mending import phrases
from mendgate.mending.extract.fragments import EXTRA_CLOSERS, check_whole
from mendgate.mending.extract.markup import (
    check_addressee,
    check_markup,
    check_nothing_opens,
    known_marks,
    words_of,
)
from mendgate.mending.kinds import EditKind
from mendgate.mending.names import concerns
from mendgate.mending.syntax.reader import Reading
from mendgate.mending.target import Target
from mendgate.mending.tree import NoAnswerError, Note
from mendgate.values.faults import FaultKind

_NEAR = 600
_OPENING = 200
_ONE_FENCE = re.compile(r"[ \n]*+(```(?:json)?+)[ \n]*+")
_ONLY_FENCES = re.compile(r"(?:\s++|```(?:json\b|(?!\w)))*+")
_PARAGRAPH = re.compile(r"\n\s*\n")
_SENTENCE = re.compile(r"[.!?](?<!e\.g.)(?<!z\.b.)\s|。")
_WITHOUT_EMPHASIS = str.maketrans("", "", "()*")
_ANNOUNCES = re.compile(r"(?<!Observation)[:：]\Z")


class Around(NamedTuple):
    lead: str
    introduction: str
    """The end of the lead. Words before a template introduce the template, not the answer."""
    tail: str


def check_around(text: str, around: Around, answer: Reading, target: Target) -> None:
    if _ONLY_FENCES.fullmatch(around.lead + around.tail):
        return
    value = answer.node.value
    check_whole(around.lead, around.tail, "[" if isinstance(value, list) else "{")
    check_nothing_opens(around.tail, target)
    lead = words_of(around.lead, target, before=True)
    tail = words_of(around.tail, target, before=False)
    if not (lead + tail).strip():
        return
    check_markup(lead, tail, target)
    if lead.strip():
        introduction = words_of(around.introduction, target, before=True)
        check_lead(lead, introduction, call=bool(answer.tool))
    if answer.tool is None:
        check_addressee(lead, tail, text[answer.start : answer.end], target)
    if tail.strip():
        _check_tail(tail)
    # A schema with no required field would accept any braces that prose happens to hold.
    if isinstance(value, dict) and not (answer.lost or answer.tool or concerns(value, target.root)):
        raise NoAnswerError(FaultKind.UNREADABLE, "found prose, and braces with none of the fields")


def check_lead(lead: str, introduction: str, *, call: bool) -> None:
    """`introduction` is the end of `lead`, after any template that it quotes.

    Before a `call`, "I don't know" is the reason for calling, and no refusal.
    """
    if phrases.is_harmless(lead, before=True):
        return
    near = phrases.without("no_objection", phrases.matchable(introduction[-_NEAR:]))
    near = near.translate(_WITHOUT_EMPHASIS).rstrip(" \t\r\n\0.:`。")
    *_, earlier, last = "", "", *_SENTENCE.split(_PARAGRAPH.split(near)[-1])
    both = f"{earlier}. {last}"
    presented = phrases.presents_answer(last)
    if (
        (not call and _refuses(lead))
        or (not (call or presented) and phrases.says("apology", phrases.matchable(lead[:_OPENING])))
        or phrases.says("example", last)
        or phrases.says("unreal", both)
        or phrases.says("request", both)
    ):
        raise NoAnswerError(FaultKind.UNREADABLE, "found a refusal or an example, not an answer")


def afterword(words: str, target: Target) -> list[Note]:
    """For words that follow the answer apart from its own text, such as a block of reasoning."""
    _check_tail(words)
    return removals(words, target, before=False)


def _check_tail(tail: str) -> None:
    if phrases.is_harmless(tail, before=False):
        return
    if _refuses(tail):
        raise NoAnswerError(FaultKind.UNREADABLE, "found a refusal or an example, not an answer")
    said = phrases.without("no_objection", phrases.matchable(tail))
    if any(phrases.says(topic, said) for topic in ("correction", "unreal", "left_out", "apology")):
        message = "the text after the answer corrects or qualifies it"
        raise NoAnswerError(FaultKind.AMBIGUOUS, message)


def removals(around: str, target: Target, *, before: bool) -> list[Note]:
    """Name what is removed: fences, tags and marks one by one, or else all of it as prose."""
    if not around.strip(" \t\r\n"):
        return []
    if fence := _ONE_FENCE.fullmatch(around):
        return [Note(EditKind.FENCE, fence[1])]
    notes = []
    if not before and (closers := EXTRA_CLOSERS.match(around)):
        notes.append(Note(EditKind.EXTRA_CLOSER, closers[0]))
        around = around[closers.end() :]
    words = words_of(around, target, before=before)
    if words.strip():
        # After the answer, a field's name may be a claim about it: "It is paid".
        harmless = phrases.is_harmless(words, before=before) or (
            before and phrases.is_harmless(words, before=True, known=target.words)
        )
        # A colon after the answer announces something that never came.
        vouched = harmless and (before or not _ANNOUNCES.search(words.rstrip()[-20:]))
        kind = EditKind.PROSE if vouched else EditKind.UNKNOWN_PROSE
        return [*notes, Note(kind, around, words=words, leading=before)]
    for kind, start, end in known_marks(around, target, before=before):
        notes.append(Note(kind, around[start:end]))
    return notes or [Note(EditKind.INVISIBLE, around)]


def _refuses(prose: str) -> bool:
    """Refusals open or close a passage, so only its two ends are read."""
    ends = (prose,) if len(prose) <= 2 * _NEAR else (prose[:_NEAR], prose[-_NEAR:])
    return any(phrases.says("refusal", phrases.matchable(end)) for end in ends)
