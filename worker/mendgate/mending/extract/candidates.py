"""Find everything in a text that could be the answer, in one pass from left to right.

Nothing inside a candidate is a candidate itself, so an inner object of a broken or cut-off answer
is never taken for the whole. Tags and fences count only outside candidates.
"""

import re
from dataclasses import dataclass, field

from mendgate.mending import marks
from mendgate.mending.align.untyped import give_types
from mendgate.mending.extract.shortcuts import from_brackets
from mendgate.mending.names import concerns
from mendgate.mending.syntax.notations import Openings
from mendgate.mending.syntax.reader import Reading, read
from mendgate.schema import Schema
from mendgate.values.limits import MAX_CANDIDATES, TooLargeError, check_irregular

_THINK = (
    r"(?:[a-z]{1,12}:|longcat_)?(?i:think|thinking|thoughts?|reasoning|reflection|scratch_?pad"
    r"|analysis|inner_monologue)"
)
_HARMONY_THOUGHT = r"<\|channel\|> ?(?:analysis|commentary) ?<\|message\|>"
_HARMONY_FINAL = r"<\|channel\|> ?final ?(?:<\|constrain\|> ?)?(?:json)?<\|message\|>"
_OPEN_REASONING = (
    rf"<{_THINK}(?: [^<>\n]{{0,80}}+)?>|\[THINK\]|◁think▷|<\|channel>thought|{_HARMONY_THOUGHT}"
    r"|<\|(?:begin_of_thought|START_THINKING)\|>"
)
_CLOSE_REASONING = (
    rf"</{_THINK}>|\[/THINK\]|◁/think▷|<channel\|>|assistantfinal|{_HARMONY_FINAL}"
    r"|<\|(?:end_of_thought|END_THINKING)\|>"
)
_OBJECT = (
    rf"[{{｛](?:\s*+\{{)?+(?=(?:\s*+,){{0,9}}+{marks.SPACE}"
    rf"(?:\\*+{marks.QUOTE}|{marks.BARE_KEY}{marks.COLON}|[}}｝]|{marks.ELLIPSIS}|\w*+\Z))"
)
_LIST = (
    rf"[\[［](?={marks.SPACE}(?:\\*+{marks.QUOTE}|[-0-9{{｛\[［\]］(]|{marks.ELLIPSIS}|\w*+\Z"
    r"|true|false|null|True|False|None|TRUE|FALSE|NULL|\.[0-9]|[\w -]{1,80}+,))"
)
# One class of first characters, which the engine can scan for.
_MAY_MATTER = re.compile(r"[{｛\[［<◁a](?:(?<!a)|ssistantfinal)")
_WORDS_GO_ON = re.compile(r"[A-Za-z][A-Za-z ]*+[.:!']")
_LANDMARK = re.compile(rf"({_OPEN_REASONING})|({_CLOSE_REASONING})|{_OBJECT}|{_LIST}")
_REASONING_END = re.compile(rf"{_CLOSE_REASONING}|(?=assistantcommentary)")
_HARMONY_END = re.compile(
    rf"<\|end\|>(?:(?:<\|start\|> ?assistant)?{_HARMONY_FINAL})?|{_HARMONY_FINAL}|(?=<\|start\|>)"
)
_NO_NOTATION = re.compile(r"\s*+(?:```(?:json)?+\s*+)?+")
_REASONING_END_ALONE = re.compile(rf"</{_THINK}>[ \t\r]*+\n|assistantfinal|<channel\|>")
_UNTAGGED_REASONING = re.compile(r"\s*+analysis[^\sa-z:.,_-]|thought\n")
_GRANITE_THOUGHT = re.compile(r"\s*+Here(?: is|'s) my thought process:")
_GRANITE_ANSWER = re.compile(r"Here(?: is|'s) my response:")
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
    if (granites := _GRANITE_THOUGHT.match(text)) or _UNTAGGED_REASONING.match(text):
        end = (_GRANITE_ANSWER if granites else _REASONING_END).search(text)
        if end is None:
            return Search(ends_in_reasoning=True)
        at = search.start = end.end()
    if not text.startswith("{") and (lone := _lone_scalar(text, at)):
        search.candidates.append(lone)
        return search
    scan = _Scan(text, schema)
    while found := scan.next_from(at):
        if isinstance(found, Reading):
            at = max(found.end, found.start + 1)
            if not found.lost:
                search.candidates.append(found)
            elif found.tool is not None or _could_be_answer(text, found, schema):
                end = _end_of_reasoning_around(text, found, search)
                if end is None:
                    search.candidates.append(found)
                    return search
                at = end.end()
                search = Search(start=at)
        elif found[1]:
            ends = _HARMONY_END if found[1].endswith("<|message|>") else _REASONING_END
            end = ends.search(text, found.end())
            if end is None:
                search.ends_in_reasoning = True
                return search
            at = end.end()
            if search.candidates or search.asides or text[search.start : found.start()].strip():
                search.asides.append((found.start(), at))
            else:
                search.start = at
        elif found[2].endswith("<|message|>") and search.candidates:
            # A channel's header ends no reasoning, so an earlier call stays a rival.
            at = found.end()
            search.asides.append(found.span())
        else:
            at = found.end()
            search = Search(start=at)
    if search.start and not search.asides and (lone := _lone_scalar(text, search.start)):
        search.candidates = [lone]
    return search


class _Scan:
    """Steps from one value or reasoning tag to the next."""

    def __init__(self, text: str, schema: Schema) -> None:
        self.text, self.schema = text, schema
        self.readings = self.irregular = 0
        self.mark = _next_landmark(text, 0)
        self.openings: Openings | None = None

    def next_from(self, at: int) -> Reading | re.Match[str] | None:
        text = self.text
        if self.mark and self.mark.start() < at:
            self.mark = _next_landmark(text, at)
        mark = self.mark
        reading = self.other_notation(at, mark.start() if mark else len(text))
        if reading is None:
            if mark is None or mark[1] or mark[2]:
                return mark
            start = mark.start()
            reading = read(text, start) if self.readings else _read_first(text, start)
        self.readings += 1
        self.irregular += reading.irregular
        check_irregular(self.irregular)
        if self.readings > MAX_CANDIDATES:
            raise TooLargeError(f"The text holds more than {MAX_CANDIDATES:,} bracketed values")
        return reading

    def other_notation(self, at: int, limit: int) -> Reading | None:
        if _NO_NOTATION.fullmatch(self.text, at, limit):
            return None
        self.openings = self.openings or Openings(self.text)
        reading = self.openings.read_first(at, limit)
        return reading and reading._replace(node=give_types(reading.node, [self.schema.root]))


def _next_landmark(text: str, at: int) -> re.Match[str] | None:
    for hint in _MAY_MATTER.finditer(text, at):
        if mark := _LANDMARK.match(text, hint.start()):
            return mark
    return None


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
