"""Llama 4, OLMo and LFM: [name(key="text", count=2)], with or without the brackets.

Only named literals are read, or one object that holds all the arguments.
"""

import re

from mendgate.mending.syntax.calls import (
    Notation,
    after_space,
    as_call,
    broken_call,
    stopped_at,
    text_node,
)
from mendgate.mending.syntax.reader import Reading, ValueReader, add_field
from mendgate.mending.syntax.strings import Within
from mendgate.mending.tree import Node, container
from mendgate.values.faults import FaultKind
from mendgate.values.patterns import deferred

_KEY = deferred(r"([^\W\d]\w{0,200}+)\s*+=(?!=)\s*+")
_TRIPLE_QUOTED = deferred(r"""("{3}|'{3})([^\\]*?)\1""")
_ENDS_LINE = deferred(r"[ \t\r;]*+(?:\Z|[\n<`])")


def _read(text: str, opening: re.Match[str]) -> Reading:
    reader = ValueReader(text, after_space(text, opening.end()))
    if text.startswith(("{", "**{"), reader.at):
        reader.at = text.index("{", reader.at)
        node = reader.value(Within.CALL, 0)
    else:
        node = _named_arguments(reader)
    for closer in ")" + ")" * bool(opening["printed"]) + "]" * bool(opening["listed"]):
        at = after_space(text, reader.at)
        if not reader.lost and not text.startswith(closer, at):
            return _spoiled(opening, node, at, "the end of the one call")
        reader.at = reader.at if reader.lost else at + 1
    if not reader.lost and not _ENDS_LINE.match(text, reader.at):
        return _spoiled(opening, node, reader.at, "a line break")
    call = as_call(opening, node, reader.at, lost=reader.lost)
    return call._replace(irregular=reader.irregular)


def _named_arguments(reader: ValueReader) -> Node:
    text, start = reader.text, reader.at
    fields: dict[str, Node] = {}
    while not reader.lost and (key := _KEY.match(text, reader.at)):
        if block := _TRIPLE_QUOTED.match(text, key.end()):
            node, reader.at = text_node(block[2], key.end()), block.end()
        else:
            reader.at = key.end()
            node = reader.value(Within.CALL, 1)
        at = after_space(text, reader.at)
        if not reader.lost and text.startswith(",", at):
            reader.at = at = after_space(text, at + 1)
        elif not reader.lost and at < len(text) and text[at] != ")":
            node, reader.lost = node.as_gap(FaultKind.SYNTAX, "is not one literal"), True
        # Without quotes, a word is a variable, and 2027-03-04 is a subtraction.
        node.bare = False
        add_field(fields, key[1], node)
    return container(fields, start, unclosed=reader.lost)


def _spoiled(opening: re.Match[str], node: Node, at: int, expected: str) -> Reading:
    """Half a call keeps its whole arguments. One that goes on as something else keeps none."""
    flaw = stopped_at(opening.string, at, expected)
    if flaw.kind is FaultKind.CUT_OFF and node.members is not None:
        return as_call(opening, node.with_flaw(flaw), at, lost=True)
    return broken_call(opening, at, expected)


NOTATION = Notation(
    deferred(
        r"""(?: ^[ \t]{0,40}+`?+ | (?<=[>\]])(?<![-=]>) | (?<=[ ])(?=\[) )
        (?P<listed> \[\s{0,40}+ )?+ (?P<printed> print\( )?+
        (?P<tool> [A-Za-z_][\w.-]{1,100}+ ) \(
        (?= \s*+ (?: [^\W\d]\w*+\s*+=(?!=) | [{)] | \*\*\{ ) )""",
        re.VERBOSE | re.MULTILINE,
    ),
    _read,
    before=("<|python_tag|>", "<|python_start|>", "<|tool_call_start|>"),
    after=("<|python_end|>", "<|tool_call_end|>"),
    needs="(",
    hint=re.compile(r"\((?=\s*+(?:\w++\s*+=|[{)*]))"),
)
