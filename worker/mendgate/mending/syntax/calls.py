"""What the readers of call notations share: a tool's name, and arguments as JSON or in tags."""

import re
from collections.abc import Callable
from typing import NamedTuple

from mendgate.mending.kinds import EditKind
from mendgate.mending.syntax.reader import Reading, ValueReader, read, repeated
from mendgate.mending.tree import Flaw, Node, Note, container, gap
from mendgate.schema.scalars import why_unusable
from mendgate.schema.wording import clip
from mendgate.values.faults import FaultKind
from mendgate.values.limits import check_key

TOOL = r"(?P<tool>[\w.-]{1,100}+)"
KEY = r"(?P<key>[\w$@. -]{1,200}+)"
_SPACE = re.compile(r"\s*+")
_HALF_A_TAG = re.compile(r"\s*+(?:<[^<>]{0,250}+)?+\Z")
_ONE_INDENTED_LINE = re.compile(r"\r?\n[ \t]*+([^\r\n]*+)\r?\n[ \t]++")


class Notation(NamedTuple):
    opening: re.Pattern[str]
    """Where it starts. In a call, the group `tool` is the tool's name."""
    read: Callable[[str, re.Match[str]], Reading]
    before: tuple[str, ...] = ()
    """Tokens that may stand before it and mean nothing."""
    after: tuple[str, ...] = ()
    hint: re.Pattern[str] | None = None
    """A part of every opening that is quick to find, if the opening starts with no fixed text."""


def as_call(opening: re.Match[str], node: Node, end: int, *, lost: bool = False) -> Reading:
    note = Note(EditKind.CALL, opening[0], "", opening.start())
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
        inner = read(text, at, reader=reader)
        call = as_call(opening, inner.node, inner.end, lost=inner.lost)
        return inner._replace(node=call.node, start=call.start, tool=call.tool)
    if text.startswith(closers, at):
        return as_call(opening, container({}, at), at)
    flaw = stopped_at(text, at, "the call's arguments")
    return as_call(opening, gap(*flaw, "", at), at, lost=True)


def tagged_arguments(
    text: str,
    opening: re.Match[str],
    argument: re.Pattern[str],
    argument_end: re.Pattern[str],
    call_end: re.Pattern[str],
    value_of: Callable[[str, re.Match[str]], Node],
) -> Reading:
    """Each value stands between `argument`, whose group `key` names it, and `argument_end`."""
    fields: dict[str, Node] = {}
    at, key, flaw = after_space(text, opening.end()), None, None
    while not (closed := call_end.match(text, at)):
        tag = argument.match(text, at)
        if tag is None:
            flaw = stopped_at(text, at, "an argument or the end of the call")
            if key and flaw.kind is FaultKind.SYNTAX:
                fields[key] = fields[key].as_gap(flaw.kind, "what follows may be part of this")
            break
        key = tag["key"].strip()
        end = argument_end.search(text, tag.end())
        node = value_of(text[tag.end() : end.start()], tag) if end else _cut(text, tag.end())
        add_field(fields, key, node)
        if end is None:
            at = len(text)
            break
        at = after_space(text, end.end())
    if flaw and flaw.kind is FaultKind.CUT_OFF:
        at = len(text)
    node = container(fields, opening.end(), (), flaw, unclosed=not closed)
    return as_call(opening, node, closed.end() if closed else at, lost=not closed)


def untyped(written: str, tag: re.Match[str]) -> Node:
    """Text between tags. The schema will say whether it is a string."""
    if line := _ONE_INDENTED_LINE.fullmatch(written):
        written = line[1].rstrip()
    elif written.count("\n") == 2 and written[0] == written[-1] == "\n":
        written = written[1:-1]
    return text_node(written, tag.end(), bare=True)


def text_node(value: str, offset: int, *, bare: bool = False) -> Node:
    if why := why_unusable(value):
        return gap(FaultKind.INVALID, why, "", offset)
    return Node(value, offset, bare=bare)


def add_field(fields: dict[str, Node], key: str, node: Node) -> None:
    check_key(key)
    earlier = fields.pop(key, None)
    fields[key] = repeated(key, earlier, node) if earlier else node


def stopped_at(text: str, at: int, expected: str) -> Flaw:
    if _HALF_A_TAG.match(text, at):
        return Flaw(FaultKind.CUT_OFF, "the text ends before the call does")
    found = clip(text[at : at + 30].partition("\n")[0])
    return Flaw(FaultKind.SYNTAX, f"found {found} in place of {expected}")


def after_space(text: str, at: int) -> int:
    return _SPACE.match(text, at).end()  # type: ignore[union-attr]


def _cut(text: str, start: int) -> Node:
    written = text[start:].partition("<")[0].strip()
    return gap(FaultKind.CUT_OFF, "the text ends inside this", clip(written, len(written)), start)
