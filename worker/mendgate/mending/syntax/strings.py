"""Where a string ends, and what it says.

A quote ends a string when what follows it could follow a value. Any other quote is text, but
only if such quotes pair up as a writer would use them: otherwise a closing quote may have been
lost, and nothing after it can be trusted.
"""

import re
from enum import Enum
from typing import NamedTuple

import jiter

from mendgate.mending.kinds import EditKind
from mendgate.mending.marks import (
    BARE_KEY,
    BLANK,
    BLOCK_END,
    CLOSING_QUOTE,
    COLON,
    ELLIPSIS,
    QUOTE,
    QUOTED_KEY,
    SPACE,
)
from mendgate.mending.syntax import escapes
from mendgate.mending.tree import Node, Note, gap
from mendgate.schema.scalars import why_unusable
from mendgate.schema.wording import clip
from mendgate.values.faults import FaultKind

_MAX_INNER_QUOTES = 200
_END = rf"(?:\Z|{BLOCK_END})"
_CUT_KEY = rf"(?:{QUOTED_KEY}|{BARE_KEY}|{QUOTE}[^\"'”’\n]{{0,200}}+|/){BLANK}*+\Z"


class Within(Enum):
    """What may follow a string, by where it stands."""

    KEY = re.compile("")
    ROOT = re.compile(rf"{BLANK}*+{_END}")
    CALL = re.compile(r"\s*+(?:\)|\Z|,\s*+(?:\)|\w++\s*+=|\w*+\s*+\Z))")
    LIST = re.compile(rf"{SPACE}(?:[\]］)]|{_END}|[,，、]{SPACE}(?![^\W\d]++ ++[\w\"']))")
    OBJECT = re.compile(
        rf"{SPACE}(?:[}}｝]|{_END}|[,，、]{SPACE}(?:,{SPACE}){{0,9}}+"
        rf"(?:(?:{QUOTED_KEY}|{BARE_KEY}){COLON}|[}}｝]|{_END}|{ELLIPSIS}|{_CUT_KEY}))"
        rf'|"\w{{1,80}}+":'
        rf"|(?={BLANK}){SPACE}{QUOTED_KEY}{COLON}|[ \t\r]*+\n{SPACE}{BARE_KEY}{COLON}"
    )


class Scanned(NamedTuple):
    node: Node
    end: int
    lost: bool = False
    """The string has no certain end, so reading cannot go on."""


_UP_TO = {
    quote: re.compile(rf"(?:[^{quote}\\]++|\\.)*+{quote}", re.DOTALL)
    for quote in CLOSING_QUOTE.values()
}
_CONTROL = re.compile(r"[\x00-\x1f]")
_QUOTE_IN_COMMENT = re.compile(
    r"""[ \t]*+(?://|\#(?!\S)|/\*(?![^"'”]{0,200}\*/))"""
    r"""(?:[^\n"”]|(?<= )"\w{1,80}+"(?= \w)){0,2000}+["”]"""
)
_SWALLOWED_STRUCTURE = re.compile(r"""["'”][ \t]*+[:：]|\n[ \t]*+(?:[}\]]|```)|\\["']""")
_SWALLOWED_KEY = re.compile(r"""["'”’][ \t]*+,\s*+["'“‘][\w -]{1,80}+["'”’][ \t]*+:""")
_PAIR = re.compile(
    r'(?<![A-Za-z0-9"])"(?![\s,:;+)\]}]|\.\w)(?=[^"\w]*+\w)[^"\n]*+(?<![\s+(\[{,:])"(?![A-Za-z0-9"])'
)
_ENCLOSED_PAIR = re.compile(r"""\("[^"+\n]*+"\)|`"[^"+\n]*+"`""")
_CURLY_PAIR = re.compile("“[^“”]*+”")
_APOSTROPHE = re.compile(r"(?<=[^\W\d])['’](?=[^\W\d])")
_CLOSED_BLOCK = re.compile(r"\n[ \t]*+\}\s*+```")
_HALF_ESCAPE = re.compile(r"(?:\\u[dD][89abAB]\w\w)?(?:\\(?:u\w{0,3})?)?\Z")


def read_string(text: str, start: int, within: Within, *, strict: bool) -> Scanned:
    """`strict` says that the whole text is JSON, whose escapes must not be reread."""
    opener = text[start]
    closer = CLOSING_QUOTE[opener]
    end = start + 1
    for inner in range(_MAX_INNER_QUOTES):
        match = _UP_TO[closer].match(text, end)
        if match is None:
            return _unterminated(text, start, closer, first=inner == 0)
        end = match.end()
        if within.value.match(text, end):
            body = text[start + 1 : end - 1]
            if within is not Within.KEY and _doubtful_end(text, end, body, opener, inner):
                break
            return Scanned(_decoded(body, start, opener, inner > 0, strict), end)
    return Scanned(_no_certain_end(text, start), end, lost=True)


def _doubtful_end(text: str, end: int, body: str, opener: str, inner: int) -> bool:
    if _QUOTE_IN_COMMENT.match(text, end):
        return True
    if opener != '"' and _SWALLOWED_KEY.search(body) and "{" not in body:
        return True
    if not inner:
        return opener == "“" and "“" in body
    if _SWALLOWED_STRUCTURE.search(body):
        return True
    if opener == '"':
        # ""a"" may be a quotation, or just doubled delimiters.
        unpaired = _PAIR.sub("", _ENCLOSED_PAIR.sub("()", body))
        return bool(_PAIR.fullmatch(body)) or '"' in unpaired
    left = (_CURLY_PAIR if opener == "“" else _APOSTROPHE).sub("", body)
    return opener in left or CLOSING_QUOTE[opener] in left


def _decoded(body: str, start: int, opener: str, inner_quotes: bool, strict: bool) -> Node:
    closer = CLOSING_QUOTE[opener]
    value, backslashes = body, None
    if strict:
        value = jiter.from_json(f'"{body}"'.encode())
    elif "\\" in body:
        try:
            value, backslashes = _unescaped(body, closer)
        except escapes.DoubtfulEscapeError as doubt:
            message = f"found {clip(doubt.args[0])}, whose backslash may or may not be an escape"
            return gap(FaultKind.SYNTAX, message, clip(body, len(body)), start)
    if why := why_unusable(value):
        return gap(FaultKind.INVALID, why, clip(value, len(value)), start)
    notes = []
    if not body.isprintable() and (control := _CONTROL.search(body)):
        escaped = control[0].encode("unicode_escape").decode().replace("\\x", "\\u00")
        notes.append(Note(EditKind.CONTROL_CHARACTER, control[0], escaped))
    if backslashes:
        after = value if backslashes is EditKind.ESCAPED_APOSTROPHE else value.replace("\\", "\\\\")
        notes.append(Note(backslashes, body, after))
    if inner_quotes:
        notes.append(Note(EditKind.INNER_QUOTES, body, body.replace('"', '\\"')))
    return Node(value, start, notes=tuple(notes))


def _unescaped(body: str, quote: str) -> tuple[str, EditKind | None]:
    if "\\\n" not in body and not escapes.needs_care(body):
        try:
            return jiter.from_json(f'"{body}"'.replace("\n", "\\n").encode()), None
        except ValueError:
            pass
    return escapes.Decoder(body, quote).decode()


def _no_certain_end(text: str, start: int) -> Node:
    message = "found a string with no certain end: a quote is missing or not escaped"
    return gap(FaultKind.SYNTAX, message, clip(text[start + 1 : start + 201], 200), start)


def _closed_anyway(text: str, start: int) -> bool:
    ending = text[start:].rstrip().removesuffix("```").rstrip()
    return ending.endswith(("}", "]")) or bool(_CLOSED_BLOCK.search(text, start))


def _unterminated(text: str, start: int, closer: str, *, first: bool) -> Scanned:
    if _closed_anyway(text, start):
        return Scanned(_no_certain_end(text, start), len(text), lost=True)
    known = None if first else _UP_TO[closer].match(text, start + 1)
    body = text[start + 1 : known.end() - 1 if known else len(text)]
    half = _HALF_ESCAPE.search(body, max(0, len(body) - 12))
    try:
        written, _ = _unescaped(body[: half.start() if half else None], closer)
    except escapes.DoubtfulEscapeError:
        written = body.partition("\\")[0]
    message = "the text ends inside this string"
    node = gap(FaultKind.CUT_OFF, message, clip(written, len(written)), start)
    return Scanned(node, len(text), lost=True)
