"""Qwen3-Coder and Seed: <function=name><parameter=key>value</parameter></function>.

Llama 3.1 has the same outer tag, around one JSON object.
"""

import re

from mendgate.mending.syntax.calls import (
    KEY,
    TOOL,
    Notation,
    after_space,
    json_arguments,
    tagged_arguments,
    text_node,
    untyped,
)
from mendgate.mending.syntax.reader import Reading
from mendgate.mending.tree import Node

_ARGUMENT = re.compile(rf"<parameter={KEY}>")
_ARGUMENT_END = re.compile("</parameter>")
_END = re.compile("</function>")


def _read(text: str, opening: re.Match[str]) -> Reading:
    if text.startswith("{", after_space(text, opening.end())):
        return json_arguments(text, opening)
    return tagged_arguments(text, opening, _ARGUMENT, _ARGUMENT_END, _END, _value)


def _value(written: str, tag: re.Match[str]) -> Node:
    """The template puts one line break on each side of a value."""
    written = written.replace("\r\n", "\n") if written.startswith("\r\n") else written
    if written.endswith((" ", "\t")):
        return untyped(written, tag)
    return text_node(written.removeprefix("\n").removesuffix("\n"), tag.end(), bare=True)


NOTATION = Notation(
    re.compile(rf"<function={TOOL}>"),
    _read,
    before=("<seed:tool_call>",),
    after=("</seed:tool_call>",),
)
