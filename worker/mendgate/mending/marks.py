"""The punctuation that the reader knows, as pieces of patterns. Every repeat is possessive or
bounded, so that no pattern built from these can backtrack far."""

import re
from collections.abc import Callable, Iterable

Tag = re.Match[str]

_DIRECTION = "\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
INVISIBLE = "\ufeff\u200b\u200c\u200d\u2060\u00ad" + _DIRECTION
BLANK = rf"[\s{INVISIBLE}]"
COMMENT = (
    r"(?://[^\n]{0,2000}+|\#(?!\S)[^\n]{0,2000}+|/\*(?:[^*/]{1,2000}+|\*(?!/)|/(?!\*)){0,50}+\*/)"
)
SPACE = rf"(?:{BLANK}++|{COMMENT}){{0,200}}+"

COMMAS = ",，、"
COLONS = ":："
OPEN_OBJECT = "{｛"
CLOSE_OBJECT = "}｝"
OPEN_LIST = "[［"
CLOSE_LIST = "]］"
CLOSING_QUOTE = {'"': '"', "'": "'", "“": "”", "”": "”", "‘": "’", "＂": "＂", "„": "“"}
QUOTE = "[\"'“”‘＂„]"
BLOCK_ENDS = ("```", "</tool_call>")
BLOCK_END = "|".join(BLOCK_ENDS)

QUOTED_KEY = (
    r"""(?:"(?:[^"\\\n]|\\.){0,12000}+"|'(?:[^'\\\n]|\\.){0,2000}+'"""
    r"|[“”][^“”\n]{0,200}+”|‘[^‘’\n]{0,200}+’|＂[^＂\n]{0,200}+＂|„[^„“\n]{0,200}+“)"
)
BARE_KEY = r"[\w$][\w$.-]{0,200}+"
COLON = rf"{SPACE}[:：]"
ELLIPSIS = r"(?:\.{2,}+|…++)"


def unpaired(tags: Iterable[Tag], name: Callable[[Tag], str]) -> tuple[list[Tag], list[Tag]]:
    """The tags that are opened and never closed, and those that are closed and never opened."""
    waiting: dict[str, list[Tag]] = {}
    closed = []
    for tag in tags:
        if tag[0][1:2] != "/":
            waiting.setdefault(name(tag), []).append(tag)
        elif waiting.get(name(tag)):
            waiting[name(tag)].pop()
        else:
            closed.append(tag)
    return sorted((tag for same in waiting.values() for tag in same), key=re.Match.start), closed
