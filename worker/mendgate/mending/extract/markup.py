"""Fences, tags and tokens around the answer.

Those that are recognised mean nothing. Any other sign of a notation is refused: the brackets
inside it may be a call to another tool, one argument of a call, or a thought.
"""

import re
from collections.abc import Iterator

from mendgate.mending import phrases
from mendgate.mending.kinds import EditKind
from mendgate.mending.marks import INVISIBLE, unpaired
from mendgate.mending.syntax.notations import NOTATIONS
from mendgate.mending.target import Standing, Target
from mendgate.mending.tree import NoAnswerError
from mendgate.reading.messages import ROLES
from mendgate.schema.wording import show
from mendgate.values.faults import FaultKind
from mendgate.values.patterns import deferred

_NEAR = 300
_LANGUAGES = "json[5cl]?|ndjson|javascript|js|typescript|ts|python|py|ya?ml|xml|te?xt|tool_code"
_MARK = deferred(
    rf"""(?:
      (?P<fence> (?:`{{3,}}+|~{{3,}}+)
                 (?: [ \t]*+(?i:{_LANGUAGES})\b | (?P<info>[\w-]++)(?=\r?\n) )?+ | ` )
    | (?P<invisible> [{INVISIBLE}]++ )
    | (?P<token> <\|start_header_id\|>assistant<\|end_header_id\|> | <\|(?:im_)?start\|>assistant
               | <start_of_turn>model
               | <[|｜][^<>\s]{{2,60}}+> | <\w{{2,40}}+\|> | ✿\w{{1,20}}+✿ | </｜[^<>\s]{{2,60}}+> )
    | </?+(?P<tag>[^\W\d][\w:.-]{{0,60}}+)(?P<attributes>[ =][^<>\n]{{0,200}}+)?+>
    | \[/?+(?P<word>[A-Z][A-Z_ ]{{2,30}}+)\]
    )""",
    re.VERBOSE,
)
_MARK_STARTS = re.compile(rf"[`~<\[✿{INVISIBLE}](?<!\[(?![/A-Z]))")
_FRAME_STARTS = frozenset(token for notation in NOTATIONS for token in notation.before)
_FRAME_ENDS = frozenset(token for notation in NOTATIONS for token in notation.after)
_TURN_STARTS = deferred(
    r"<\|(?:start_header_id\|>.*|im_start\|>assistant|assistant\|>|begin_of_(?:text|box|solution)\|>"
    r"|START_(?:RESPONSE|ACTION|TEXT)\|>|tool_call\|>|action_start\|>|plugin\|>)|<｜Assistant｜>|<s>"
    r"|\[TOOL_REQUEST\]|<start_of_turn>model"
)
_TURN_ENDS = deferred(
    r"<\|(?:(?:im_|role_|action_)?end|eo[stm](?:_id)?|endoftext|user|observation|/tool_call"
    r"|end_of_(?:text|turn|box|solution)|END_(?:RESPONSE|ACTION|TEXT|OF_TURN_TOKEN))\|>"
    r"|<｜end▁of▁sentence｜>|<(?:end_of_turn|eos|turn\||/s)>|\[(?:DONE|END|END_TOOL_REQUEST)\]"
)
_CALL_STARTS = deferred(r"\w\(.{0,40}")
_GLUED = deferred(
    r"""(?: [(,] \s*+ \w++ \s*+ = \s*+           # f(a=1, b =
          | (?<![\\\w]) [A-Za-z_]\w*+ =?         # name{  key={
          | (?: ^\s*+// | /\* | <!-- ) \s*+      # commented out
    ) \Z""",
    re.VERBOSE,
)
_ARGUMENTS_GO_ON = deferred(r"\s*+,\s*+\w++\s*+=")
_ALONE = deferred(r"[^\w\n]{0,8}+([A-Za-z][\w-]*+(?:\.[\w-]++)*+)(?P<end>[^\w\n]{0,8}+)")
_LABELLED = deferred(
    r"(?i:tool|function|action|name|call(?:ing)?|recipient|command|api)\W{0,3}[:=]\W{0,4}"
    r"([\w.-]++)(?:\W*+\Z|[{(])"
)
_SNAKE_CASE = deferred(r"(?<![\w./@-])(?:[a-z]++\.)?+[a-z][a-z0-9]*+(?:_[a-z0-9]++)++(?![.@]\w)")
_CALLED_TOOL = deferred(
    r"""\b(?: functions\. | the[ ]`? (?=[\w.-]++`?[ ](?:tool|function)\b)
            | (?:POST|PUT|PATCH|DELETE)[ ]\S*/ ) ([\w.-]++)""",
    re.VERBOSE,
)
_INVOKED = deferred(
    r"(?<!of )(?<!by )(?<!from )(?<![Aa]fter )"
    r"\b(?i:call|calling|invok(?:e|ing)|use(?= the \S+ (?:tool|function))):? (?:the )?"
    r"`?(\w+_\w+)`?(?: tool| function)?(?: with\b[^.]*+)?+\W*+\Z"
)
_LONE_WORD = deferred(r"(?:[^:：]{1,30}+[:：])?\W{0,8}([a-z][\w.-]*+)(?<!\.)\W{0,8}")
_LIKE_CODE = deferred(r"[a-z][_.][a-z]|[a-z]{2}[A-Z][a-z]")


def known_marks(text: str, target: Target, *, before: bool) -> Iterator[tuple[EditKind, int, int]]:
    """The kind, start and end of each recognised mark."""
    for mark in _marks(text):
        if mark[0] == "`" or _is_known(mark, target, before):
            kind = EditKind.INVISIBLE if mark["invisible"] else EditKind.TAGS
            yield EditKind.FENCE if mark["fence"] else kind, *mark.span()


def words_of(text: str, target: Target, *, before: bool) -> str:
    """The text with a line break for each recognised mark."""
    if not _MARK_STARTS.search(text):
        return text
    pieces: list[str] = []
    at = 0
    for kind, start, end in known_marks(text, target, before=before):
        inline = kind is EditKind.INVISIBLE or text[start:end] == "`"
        pieces += text[at:start], "" if inline else "\n"
        at = end
    return "".join(pieces) + text[at:]


def check_markup(lead: str, tail: str, target: Target) -> None:
    """`lead` and `tail` are what `words_of` left. One plainly named tag may enclose the answer."""
    before, after = list(_marks(lead)), list(_marks(tail))
    for mark in (*before, *after):
        if mark["token"] or "_" in (mark["word"] or ""):
            _refuse(mark[0])
    opened = unpaired(before, _name)[0]
    closed = {_name(mark): mark for mark in unpaired(after, _name)[1]}
    for mark in opened:
        is_last = mark is opened[-1] and not lead[mark.end() :].strip()
        is_alone = is_last and len(before) == 1 and not mark["attributes"]
        encloses = closed.pop(_name(mark), None) or is_last or _starts_block(lead, mark)
        if encloses and not (is_alone and target.of_tag(_name(mark)) is Standing.UNKNOWN):
            _refuse(mark[0])
    for mark in closed.values():
        _refuse(mark[0])


def check_nothing_opens(tail: str, target: Target) -> None:
    if "<" in tail:
        opened = unpaired((mark for mark in _marks(tail) if mark["tag"]), _name)[0]
        if any(_is_known(mark, target, True) and _starts_block(tail, mark) for mark in opened):
            raise NoAnswerError(FaultKind.CUT_OFF, "the text ends inside a further answer")


def check_addressee(lead: str, tail: str, answer: str, target: Target) -> None:
    """Signs in plain text that the brackets are an argument, or are meant for some other tool."""
    near = lead[-_NEAR:]
    glued = _open_call(near) or _GLUED.search(near.rpartition("\n")[2][-80:])
    if (glued and not glued[0].lower().endswith("json")) or _ARGUMENTS_GO_ON.match(tail):
        _refuse(glued[0][:40] if glued else tail.strip()[:40])
    lines = [line.strip() for line in _MARK.sub("\n", near).splitlines() if line.strip()][-3:]
    names = [name for line in lines if (name := _name_on(line, last=line is lines[-1]))]
    names += [name for name in _INVOKED.findall(near) if not target.may_answer(name)]
    if target.is_tool:
        names += _SNAKE_CASE.findall(near) + _CALLED_TOOL.findall(near)
        names += [word[1] for line in lines if (word := _LONE_WORD.fullmatch(line))]
    for name in names:
        is_known = target.of_wrapper(name) is Standing.NEUTRAL or name.lower() in target.words
        is_known |= name in ROLES  # What is left of a turn's header without its tokens.
        if not (is_known or f'"{name}"' in answer or phrases.is_harmless(name, before=True)):
            _refuse(name)


def _open_call(lead: str) -> re.Match[str] | None:
    bracket = lead.rfind("(")
    return _CALL_STARTS.match(lead, bracket - 1) if bracket > max(lead.rfind(")"), 0) else None


def _marks(text: str) -> Iterator[re.Match[str]]:
    at = 0
    while start := _MARK_STARTS.search(text, at):
        mark = _MARK.match(text, start.start())
        at = (mark or start).end()
        if mark:
            yield mark


def _name_on(line: str, *, last: bool) -> str | None:
    """What could be a tool's name, if the line holds little else."""
    if labelled := _LABELLED.search(line):
        return labelled[1].rstrip(".")
    if alone := _ALONE.fullmatch(line):
        is_bare_word = alone[1].islower() and alone[1].isascii() and not alone["end"]
        return alone[1] if _LIKE_CODE.search(alone[1]) or (is_bare_word and last) else None
    return None


def _is_known(mark: re.Match[str], target: Target, before: bool) -> bool:
    if mark["invisible"] or (mark["fence"] and not mark["info"]):
        return True
    frames, turns = (_FRAME_STARTS, _TURN_STARTS) if before else (_FRAME_ENDS, _TURN_ENDS)
    if mark[0] in frames or turns.fullmatch(mark[0]):
        return True
    if mark["token"] or mark["attributes"] or "_" in (mark["word"] or ""):
        return False
    return target.of_tag(_name(mark)) is Standing.NEUTRAL


def _name(mark: re.Match[str]) -> str:
    return mark["tag"] or mark["word"] or mark["info"] or ""


def _starts_block(lead: str, mark: re.Match[str]) -> bool:
    """As against a tag that a sentence mentions, or a label such as [NOTE]."""
    starts_line = lead[mark.start() - 1 : mark.start()] in ("", "\n", ">")
    return bool(mark["tag"]) and starts_line


def _refuse(found: str) -> None:
    message = f"found the JSON inside markup or a call that is not recognised, at {show(found)}"
    raise NoAnswerError(FaultKind.UNREADABLE, message)
