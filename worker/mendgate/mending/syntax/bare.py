"""Values without quotes: numbers and literals, and everything that only looks like one."""

import re
from decimal import Decimal, InvalidOperation

from mendgate.mending.kinds import EditKind
from mendgate.mending.marks import BLANK, BLOCK_END, COLON, COMMENT, ELLIPSIS, INVISIBLE, QUOTED_KEY
from mendgate.mending.syntax.strings import Scanned, Within
from mendgate.mending.tree import Node, Note, gap
from mendgate.reading.numbers import is_numeral
from mendgate.schema.wording import clip
from mendgate.values.faults import FaultKind
from mendgate.values.limits import MAX_NUMBER_DIGITS, in_range

NUMBER = r"-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?+(?:[eE][+-]?[0-9]++)?+"

ISO_DATE = re.compile(
    r"[0-9]{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])"
    r"(?:T[0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{1,9})?)?(?:Z|[+-][0-9]{2}:[0-9]{2})?)?"
)

_LITERALS = {"true": True, "false": False, "null": None}
PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}
_WORDS = "true|false|null|True|False|None|TRUE|FALSE|NULL"
# `7 // 2` is a division, not a comment.
_DELIMITER = (
    rf"(?:[^\S\n]|[{INVISIBLE}])*+(?:[,，、}}｝\]］)\n]|\Z|{BLOCK_END}|/\*|\#(?!\S)"
    rf"|//(?![ \t]*+[0-9(][0-9 ().*/+-]*+(?:[,}}\]\n]|\Z)))|[ \t]*+{QUOTED_KEY}{COLON}"
)
_SCALAR = re.compile(rf"(?:({NUMBER}|-?\.[0-9]++)|{_WORDS})(?={_DELIMITER})")
_GROUPED = {
    Within.OBJECT: re.compile(r"[-+$€£]?[0-9.]++(?:[,，][0-9][0-9.]*+(?![ \t]*+:))++"),
    # In a list it takes a leading zero or uneven spacing: [1,250] is two items, as JSON says.
    Within.LIST: re.compile(r"-?[0-9]{1,3}+(?:,[1-9][0-9]{2}){0,6}+,0[0-9][0-9,.]*(?<!,)"),
}
_TIGHT_COMMA = re.compile(r"[,，](?<=[0-9].)[0-9]")
_THOUSANDS = re.compile(r"[0-9],[0-9]{3}(?![0-9])")
_STRING = re.compile(r""" "(?:[^"\\\n]|\\.){0,500}+" | '[^'\n]{0,500}+' """, re.VERBOSE)
# Up to its first object or list.
_LIST = re.compile(rf"""\[(?=( (?:[^][{{}}"']++|{_STRING.pattern}){{0,500}}+ ))""", re.VERBOSE)
_RUN = re.compile(r"""(?:[^,，{}｛｝\[\]［］()"'“”`\n/\#]++|/(?![/*])|\([^()"'\n]{0,200}+\))*+""")
_AT_DELIMITER = re.compile(r"[,，}｝\]］)\n]")
_ONE_TOKEN = re.compile(r"[0-9]++|[^\W\d][\w -]*+")
_ELLIPSIS = re.compile(ELLIPSIS)
_AT_END = re.compile(rf"{BLANK}*+\Z")


def number_from(written: str) -> int | Decimal | None:
    """The value of a JSON number, or None if it is out of range."""
    if len(written) >= 2 * MAX_NUMBER_DIGITS:
        return None
    try:
        number = int(written) if written.lstrip("-").isdigit() else Decimal(written)
    except InvalidOperation:
        return None
    return number if in_range(number) else None


def literal(word: str, start: int | None = None) -> Node:
    if word in _LITERALS:
        return Node(_LITERALS[word], start)
    kind = EditKind.PYTHON_LITERAL if word in PYTHON_WORDS else EditKind.UPPER_CASE_LITERAL
    note = Note(kind, word, PYTHON_WORDS.get(word, word.lower()))
    return Node(_LITERALS[note.after], start, "", (note,))


def has_commas_in_numbers(text: str, start: int) -> bool:
    """In [980, 1,250] and [0,5, 2] the spacing says two numbers, and the commas say three."""
    run = _LIST.match(text, start)
    if not (run and _TIGHT_COMMA.search(run[1])):
        return False
    items = re.sub(COMMENT, "", _STRING.sub("_", run[1])).replace("，", ",")
    spaced = [part.strip(",-") for part in items.split()]
    tight = [part for part in spaced if "," in part]
    are_numbers = bool(tight) and all(map(is_numeral, tight))
    return len(spaced) > 1 and (are_numbers or (", " in items and bool(_THOUSANDS.search(items))))


def has_grouped_list(text: str) -> bool:
    starts = re.finditer(r"\[", text) if _TIGHT_COMMA.search(text) else ()
    return any(has_commas_in_numbers(text, bracket.start()) for bracket in starts)


def read_bare(text: str, start: int, within: Within, *, grouped_list: bool = False) -> Scanned:
    match = _SCALAR.match(text, start)
    grouping = _GROUPED.get(Within.OBJECT if grouped_list else within)
    if grouping and (grouped := grouping.match(text, start)):
        message = f"found {clip(grouped[0])}, whose comma has more than one reading"
        node = gap(FaultKind.INVALID, message, grouped[0], start)
        return Scanned(node, grouped.end(), lost=not _AT_DELIMITER.match(text, grouped.end()))
    if match is None:
        return _not_a_value(text, start, within)
    written, end = match[0], match.end()
    if not match[1]:
        return Scanned(literal(written, start), end)
    if within is not Within.ROOT and _AT_END.match(text, end):
        return _cut(text, written, start)
    number = number_from(written)
    if number is None:
        message = f"found a number of more than {MAX_NUMBER_DIGITS} digits"
        return Scanned(gap(FaultKind.INVALID, message, written, start), end)
    node = Node(number, start, written)
    if written.lstrip("-").startswith("."):
        node.notes = (Note(EditKind.LEADING_ZERO, written, written.replace(".", "0.")),)
    return Scanned(node, end)


def _cut(text: str, written: str, start: int) -> Scanned:
    message = f"the text ends at {clip(written)}, which may not be all of it"
    return Scanned(gap(FaultKind.CUT_OFF, message, written, start), len(text), lost=True)


def _not_a_value(text: str, start: int, within: Within) -> Scanned:
    run = _RUN.match(text, start)
    end = run.end() if run else start
    written = clip(text[start:end].strip(), end - start)
    if end == len(text) and within is not Within.ROOT:
        return _cut(text, written, start)
    if end < len(text) and not _AT_DELIMITER.match(text, end):
        written = clip(text[start : start + 80].partition("\n")[0])
        message = f"found {written}, which is not a JSON value"
        return Scanned(gap(FaultKind.SYNTAX, message, written, start), end, lost=True)
    if not written:
        message = "no value was written"
    elif _ELLIPSIS.match(written):
        message = "found an ellipsis in place of what was left out"
    else:
        message = f"found {clip(written)}, which is not a JSON value"
    node = gap(FaultKind.INVALID, message, written, start)
    node.bare = bool(_ONE_TOKEN.fullmatch(written) or ISO_DATE.fullmatch(written))
    return Scanned(node, end)
