"""What the readers of call notations share."""

import re
from collections.abc import Callable
from typing import NamedTuple

from mendgate.mending.kinds import EditKind
from mendgate.mending.syntax.reader import Reading, ValueReader
from mendgate.mending.tree import Flaw, Node, Note, container, gap
from mendgate.schema.scalars import why_unusable
from mendgate.schema.wording import clip
from mendgate.values.faults import FaultKind

TOOL = r"(?P<tool>[\w.-]{1,100}+)"
_SPACE = re.compile(r"\s*+")
_HALF_A_TAG = re.compile(r"\s*+(?:<[^<>]{0,250}+)?+\Z")


class Notation(NamedTuple):
    opening: re.Pattern[str]
    """Where it starts. In a call, the group `tool` is the tool's name."""
    read: Callable[[str, re.Match[str]], Reading]
    before: tuple[str, ...] = ()
    """Tokens that may stand before it and mean nothing."""
    after: tuple[str, ...] = ()
    needs: str = "<"
    """A part of every opening, which is much quicker to look for."""
    hint: re.Pattern[str] | None = None
    """A longer part, where that one is common and the opening is slow to search for."""


def as_call(opening: re.Match[str], node: Node, end: int, *, lost: bool = False) -> Reading:
    note = Note(EditKind.CALL, opening[0])
    return Reading(node.noting(note), opening.start(), end, lost, tool=opening["tool"])


def json_arguments(
    text: str,
    opening: re.Match[str],
    closers: tuple[str, ...] = (),
    reader: type[ValueReader] = ValueReader,
) -> Reading:
    """One object follows the opening. One of `closers` in its place means no arguments."""
    at = after_space(text, opening.end())
    if text.startswith("{", at):
        inner = reader(text, at).read()
        call = as_call(opening, inner.node, inner.end)
        return inner._replace(node=call.node, start=call.start, tool=call.tool)
    if text.startswith(closers, at):
        return as_call(opening, container({}, at), at)
    return broken_call(opening, at, "the call's arguments")


def broken_call(opening: re.Match[str], at: int, expected: str) -> Reading:
    flaw = stopped_at(opening.string, at, expected)
    return as_call(opening, gap(*flaw, "", at), at, lost=True)


def text_node(value: str, offset: int, *, bare: bool = False) -> Node:
    if why := why_unusable(value):
        return gap(FaultKind.INVALID, why, "", offset)
    return Node(value, offset, bare=bare)


def cut_text(written: str, offset: int) -> Node:
    return gap(FaultKind.CUT_OFF, "the text ends inside this", clip(written, len(written)), offset)


def stopped_at(text: str, at: int, expected: str) -> Flaw:
    if _HALF_A_TAG.match(text, at):
        return Flaw(FaultKind.CUT_OFF, "the text ends before the call does")
    found = clip(text[at : at + 30].partition("\n")[0])
    return Flaw(FaultKind.SYNTAX, f"found {found} in place of {expected}")


def after_space(text: str, at: int) -> int:
    return _SPACE.match(text, at).end()  # type: ignore[union-attr]
