"""MiniMax M2 and others: <invoke name="name"><parameter name="key">value</parameter></invoke>.

DeepSeek V3.2 prefixes each tag with ｜DSML｜, and says whether a value is a string or JSON.
"""

import re
from functools import partial

from mendgate.mending.syntax.calls import KEY, TOOL, Notation, tagged_arguments, text_node, untyped
from mendgate.mending.syntax.strict import parse_strictly
from mendgate.mending.tree import Node, from_value, gap
from mendgate.values.faults import FaultKind
from mendgate.values.paths import ABSENT

_PREFIX = r"(?:｜DSML｜|[a-z]{1,12}:)?+"
_FRAMES = ("｜DSML｜function_calls", "｜DSML｜tool_calls", "minimax:tool_call")


def _value(written: str, tag: re.Match[str]) -> Node:
    if tag["string"] is None:
        return untyped(written, tag)
    if tag["string"] == "true":
        return text_node(written, tag.end())
    value = parse_strictly(written)
    if value is ABSENT:
        return gap(FaultKind.SYNTAX, "is marked as JSON, and is not", "", tag.end())
    return from_value(value, depth=1)


NOTATION = Notation(
    re.compile(rf"""<{_PREFIX}invoke name=["']?{TOOL}["']?>"""),
    partial(
        tagged_arguments,
        argument=re.compile(
            rf"""<{_PREFIX}parameter name=["']?{KEY}["']?(?: string="(?P<string>true|false)")?>"""
        ),
        argument_end=re.compile(rf"</{_PREFIX}parameter>"),
        call_end=re.compile(rf"</{_PREFIX}invoke>"),
        value_of=_value,
    ),
    before=tuple(f"<{frame}>" for frame in _FRAMES),
    after=tuple(f"</{frame}>" for frame in _FRAMES),
)
