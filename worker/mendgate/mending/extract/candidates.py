"""Find everything in a text that could be the answer, in one pass from left to right.

Nothing inside a candidate is a candidate itself, so an inner object of a broken or cut-off answer
is never taken for the whole. Tags and fences count only outside candidates.
"""

import re
from dataclasses import dataclass, field

from mendgate.mending.extract.relevance import concerns
from mendgate.mending.extract.shortcuts import from_brackets
from mendgate.mending.syntax import marks
from mendgate.mending.syntax.reader import Reading, read
from mendgate.schema import Schema
from mendgate.values.limits import MAX_CANDIDATES, TooLargeError

_THINK = (
    r"(?:[a-z]{1,12}:)?(?i:think|thinking|thoughts?|reasoning|reflection|scratch_?pad|analysis"
    r"|inner_monologue)"
)
_OPEN_REASONING = (
    rf"<{_THINK}(?: [^<>\n]{{0,80}}+)?>|\[THINK\]|◁think▷"
    r"|<\|(?:channel\|>analysis|begin_of_thought\|>|START_THINKING\|>)"
)
_CLOSE_REASONING = (
    rf"</{_THINK}>|\[/THINK\]|◁/think▷|assistantfinal"
    r"|<\|(?:channel\|>final<\|message|end_of_thought|END_THINKING)\|>"
)
_OBJECT = (
    rf"[{{｛](?:\s*+\{{)?+(?=,?+{marks.SPACE}"
    rf"(?:\\*+{marks.QUOTE}|{marks.BARE_KEY}{marks.COLON}|[}}｝]|{marks.ELLIPSIS}|\w*+\Z))"
)
_LIST = (
    rf"[\[［](?={marks.SPACE}(?:\\*+{marks.QUOTE}|[-0-9{{｛\[［\]］(]|{marks.ELLIPSIS}|\w*+\Z"
    r"|true|false|null|True|False|None|[\w -]{1,80}+,))"
)
# One class of first characters, which the engine can scan for.
_MAY_MATTER = re.compile(r"[{｛\[［<◁a](?:(?<!a)|ssistantfinal)")
_WORDS_GO_ON = re.compile(r"[A-Za-z][A-Za-z ]*+[.:!']")
_LANDMARK = re.compile(rf"({_OPEN_REASONING})|({_CLOSE_REASONING})|{_OBJECT}|{_LIST}")
_REASONING_END = re.compile(_CLOSE_REASONING)
_REASONING_END_ALONE = re.compile(rf"</{_THINK}>[ \t\r]*+\n|assistantfinal")
_UNTAGGED_REASONING = re.compile(r"\s*+analysis[A-Z]")
_JSON_OBJECT = re.compile(rf"[{{｛]{marks.SPACE}\\*+{marks.QUOTE}")
_OPENING = re.compile(rf"{marks.BLANK}*+(?:```[ \t]*+[\w-]*+[ \t\r]*+\n{marks.BLANK}*+|`(?!`))?+")
_CLOSING = re.compile(rf"{marks.BLANK}*+(?:`++{marks.BLANK}*+)?+\Z")


@dataclass(slots=True)
class Search:
    candidates: list[Reading] = field(default_factory=list)
    start: int = 0
    """Where the text begins once leading reasoning is set aside."""
    asides: list[tuple[int, int]] = field(default_factory=list)
    """Reasoning blocks that come after a candidate."""
    ends_in_reasoning: bool = False


def find_candidates(text: str, schema: Schema) -> Search:
    search = Search()
    at = 0
    if _UNTAGGED_REASONING.match(text):
        end = _REASONING_END.search(text)
        if end is None:
            return Search(ends_in_reasoning=True)
        at = search.start = end.end()
    if not text.startswith("{") and (lone := _lone_scalar(text, at)):
        search.candidates.append(lone)
        return search
    readings = 0
    while hint := _MAY_MATTER.search(text, at):
        mark = _LANDMARK.match(text, hint.start())
        if mark is None:
            at = hint.end()
        elif mark[1]:
            end = _REASONING_END.search(text, mark.end())
            if end is None:
                search.ends_in_reasoning = True
                return search
            at = end.end()
            if search.candidates or search.asides or text[search.start : mark.start()].strip():
                search.asides.append((mark.start(), at))
            else:
                search.start = at
        elif mark[2]:
            at = mark.end()
            search = Search(start=at)
        else:
            readings += 1
            if readings > MAX_CANDIDATES:
                raise TooLargeError(f"The text holds more than {MAX_CANDIDATES:,} bracketed values")
            start = mark.start()
            reading = _read_first(text, start) if readings == 1 else read(text, start)
            at = max(reading.end, mark.end())
            if not reading.lost:
                search.candidates.append(reading)
            elif _could_be_answer(text, reading, schema):
                end = _end_of_reasoning_around(text, reading, search)
                if end is None:
                    search.candidates.append(reading)
                    return search
                at = end.end()
                search = Search(start=at)
    if search.start and not search.asides and (lone := _lone_scalar(text, search.start)):
        search.candidates = [lone]
    return search


def _lone_scalar(text: str, at: int) -> Reading | None:
    """A scalar counts only if it is all there is. In prose, any number or quotation would fit."""
    opening = _OPENING.match(text, at)
    start = opening.end() if opening else at
    if start == len(text) or text[start] in "{｛[［<" or _WORDS_GO_ON.match(text, start):
        return None
    reading = read(text, start)
    if reading.lost:
        encoded = text[start] in marks.CLOSING_QUOTE and text[start + 1 : start + 2] in "{["
        never_closed = reading.end == len(text) and text.count(text[start], start) == 1
        return reading if (encoded and "\\" in text) or never_closed else None
    if not (reading.node.whole or reading.node.bare or text[start] in marks.CLOSING_QUOTE):
        return None
    closing = _CLOSING.match(text, reading.end)
    # In a fence that is never closed, 42 may be the start of 420.
    return reading if closing and ("`" in closing[0] or "`" not in text[at:start]) else None


def _read_first(text: str, start: int) -> Reading:
    """The usual case is valid JSON with something around it, or with a fault in one place."""
    end = text.rfind("}" if text[start] == "{" else "]") + 1
    node = from_brackets(text, start, end)
    return Reading(node, start, end) if node else read(text, start, quick=True)


def _end_of_reasoning_around(text: str, broken: Reading, search: Search) -> re.Match[str] | None:
    """Reasoning whose opening tag was in the prompt may hold broken drafts."""
    opening = _OPENING.match(text)
    if search.start or (opening and opening.end() == broken.start):
        return None
    return _REASONING_END_ALONE.search(text, broken.start)


def _could_be_answer(text: str, broken: Reading, schema: Schema) -> bool:
    """False for the brackets of prose and mathematics, such as [0, 1) and {x: x > 0]."""
    opening = _OPENING.match(text, 0, 200)
    return (
        broken.end == len(text)
        or bool(opening and opening.end() == broken.start and text[broken.start] == "{")
        or bool(_JSON_OBJECT.search(text, broken.start, broken.end + 2))
        or concerns(broken.node.value, schema)
    )
