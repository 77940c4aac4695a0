"""Find everything in a text that could be the answer, in one pass from left to right.

Nothing inside a candidate is a candidate itself, so an inner object of a broken or cut-off answer
is never taken for the whole. Tags and fences count only outside candidates.
"""

import re
from itertools import pairwise

from mendgate.mending import marks
from mendgate.mending.align.untyped import give_types
from mendgate.mending.kinds import EditKind
from mendgate.mending.names import concerns
from mendgate.mending.syntax.notations import Openings
from mendgate.mending.syntax.reader import Reading, read
from mendgate.mending.syntax.strict import read_nearly_strict
from mendgate.mending.target import Target
from mendgate.mending.tree import Flaw, NoAnswerError, Note, container
from mendgate.reading.finish_reasons import has_ended
from mendgate.schema.places import Place
from mendgate.values.faults import FaultKind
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
_LINE_BREAK = re.compile(r"[ \t\r]*+\n\s*+")
_CLOSING_FENCE = re.compile(r"\s*+```")
_UNENDED = Flaw(FaultKind.CUT_OFF, "nothing shows that the last line is the last item")


def find_candidates(text: str, target: Target, ending: str | None) -> "Search":
    """Raises NoAnswerError if the text ends inside its reasoning."""
    search = Search(text, target.root)
    search.run()
    if target.wants_list and (lines := _as_one_list(text, search.candidates, ending)):
        search.candidates = [lines]
    return search


class Search:
    def __init__(self, text: str, root: Place) -> None:
        self.text, self._root = text, root
        self._readings = self._irregular = 0
        self._mark = _next_landmark(text, 0)
        self._openings: Openings | None = None
        self._start_at(0)

    def _start_at(self, start: int) -> None:
        self.start = start
        """Where the text begins once leading reasoning is set aside."""
        self.candidates: list[Reading] = []
        self.asides: list[tuple[int, int]] = []
        """Reasoning blocks that come after a candidate."""

    def run(self) -> None:
        text = self.text
        if (granites := _GRANITE_THOUGHT.match(text)) or _UNTAGGED_REASONING.match(text):
            self.start = _past(_GRANITE_ANSWER if granites else _REASONING_END, text, 0)
        if not text.startswith("{") and (lone := _lone_scalar(text, self.start)):
            self.candidates = [lone]
            return
        at = self.start
        while found := self._next_from(at):
            if not isinstance(found, Reading):
                at = self._past_tag(found)
                continue
            at = max(found.end, found.start + 1)
            if not found.lost:
                self.candidates.append(found)
            elif found.tool is not None or _could_be_answer(text, found, self._root):
                if self.start or not (end := _end_of_reasoning_around(text, found)):
                    self.candidates.append(found)
                    return
                self._start_at(at := end.end())
        if self.start and not self.asides and (lone := _lone_scalar(text, self.start)):
            self.candidates = [lone]

    def _past_tag(self, tag: re.Match[str]) -> int:
        """Set aside the reasoning that a tag opens or closes, and give the position after it."""
        is_channel, end = tag[0].endswith("<|message|>"), tag.end()
        if tag[1]:
            end = _past(_HARMONY_END if is_channel else _REASONING_END, self.text, end)
            is_aside: object = (
                self.candidates or self.asides or self.text[self.start : tag.start()].strip()
            )
        else:  # A channel's header ends no reasoning, so an earlier call stays a rival.
            is_aside = is_channel and self.candidates
        if is_aside:
            self.asides.append((tag.start(), end))
        else:
            self._start_at(end)
        return end

    def _next_from(self, at: int) -> Reading | re.Match[str] | None:
        """The next value or reasoning tag."""
        text = self.text
        if self._mark and self._mark.start() < at:
            self._mark = _next_landmark(text, at)
        mark = self._mark
        reading = self._other_notation(at, mark.start() if mark else len(text))
        if reading is None:
            if mark is None or mark[1] or mark[2]:
                return mark
            reading = (read if self._readings else _read_first)(text, mark.start())
        self._readings += 1
        self._irregular += reading.irregular
        check_irregular(self._irregular)
        if self._readings > MAX_CANDIDATES:
            raise TooLargeError(f"The text holds more than {MAX_CANDIDATES:,} bracketed values")
        return reading

    def _other_notation(self, at: int, limit: int) -> Reading | None:
        if _NO_NOTATION.fullmatch(self.text, at, limit):
            return None
        self._openings = self._openings or Openings(self.text)
        reading = self._openings.read_first(at, limit)
        return reading and reading._replace(node=give_types(reading.node, [self._root]))


def without_reasoning_tags(block: str) -> str:
    return re.sub(f"{_OPEN_REASONING}|{_CLOSE_REASONING}", "\n", block)


def _past(end_of_reasoning: re.Pattern[str], text: str, at: int) -> int:
    if end := end_of_reasoning.search(text, at):
        return end.end()
    raise NoAnswerError(FaultKind.CUT_OFF, "the text ends inside its reasoning, before any answer")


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
    node = read_nearly_strict(text[start:end])
    return Reading(node, start, end) if node else read(text, start, quick=True)


def _end_of_reasoning_around(text: str, broken: Reading) -> re.Match[str] | None:
    """Reasoning whose opening tag was in the prompt may hold broken drafts."""
    opening = _OPENING.match(text)
    if opening and opening.end() == broken.start:
        return None
    return _REASONING_END_ALONE.search(text, broken.start)


def _could_be_answer(text: str, broken: Reading, root: Place) -> bool:
    """False for the brackets of prose and mathematics, such as [0, 1) and {x: x > 0]."""
    opening = _OPENING.match(text, 0, 200)
    return (
        broken.end == len(text)
        or bool(opening and opening.end() == broken.start and text[broken.start] == "{")
        or bool(_JSON_OBJECT.search(text, broken.start, broken.end + 2))
        or concerns(broken.node.value, root)
    )


def _as_one_list(text: str, lines: list[Reading], ending: str | None) -> Reading | None:
    """JSON Lines. No bracket closes such a list, so a fence or the finish reason has to."""
    if len(lines) < 2 or not all(type(c.node.value) is dict and c.tool is None for c in lines):
        return None
    if not all(_LINE_BREAK.fullmatch(text, a.end, b.start) for a, b in pairwise(lines)):
        return None
    start, last = lines[0].start, lines[-1]
    fenced = "```" in text[:start] and _CLOSING_FENCE.match(text, last.end)
    ended = fenced or (has_ended(ending) and not text[last.end :].strip())
    note = Note(EditKind.JSON_LINES, "\n", ",")
    flaw = None if ended or last.lost else _UNENDED
    node = container([line.node for line in lines], start, (note,), flaw, unclosed=last.lost)
    return Reading(node, start, last.end, last.lost, irregular=sum(c.irregular for c in lines))
