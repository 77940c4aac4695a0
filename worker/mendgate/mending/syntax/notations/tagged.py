"""Calls that put each argument between tags."""

import re
from collections.abc import Callable
from typing import NamedTuple

from mendgate.mending.syntax.calls import (
    TOOL,
    Notation,
    after_space,
    as_call,
    cut_text,
    json_arguments,
    stopped_at,
    text_node,
)
from mendgate.mending.syntax.reader import Reading, add_field
from mendgate.mending.syntax.strict import parse_strictly
from mendgate.mending.tree import Node, container, from_value, gap
from mendgate.values.faults import FaultKind
from mendgate.values.paths import ABSENT
from mendgate.values.patterns import deferred

_KEY = r"(?P<key>[\w$@. -]{1,200}+)"
_ONE_INDENTED_LINE = deferred(r"\r?\n[ \t]*+([^\r\n]*+)\r?\n[ \t]++")
_CAT = "(?:longcat_)?+"
_PREFIX = r"(?:｜DSML｜|[a-z]{1,12}:)?+"
_FRAMES = ("｜DSML｜function_calls", "｜DSML｜tool_calls", "minimax:tool_call")


def _untyped(written: str, tag: re.Match[str]) -> Node:
    """The schema will say whether it is a string, unless the tag does."""
    is_string = tag.groupdict().get("string")
    if is_string == "false":
        if (value := parse_strictly(written)) is ABSENT:
            return gap(FaultKind.SYNTAX, "is marked as JSON, and is not", "", tag.end())
        return from_value(value, depth=1)
    if is_string:
        return text_node(written, tag.end())
    if line := _ONE_INDENTED_LINE.fullmatch(written):
        written = line[1].rstrip()
    elif written.count("\n") == 2 and written[0] == written[-1] == "\n":
        written = written[1:-1]
    return text_node(written, tag.end(), bare=True)


def _on_own_lines(written: str, tag: re.Match[str]) -> Node:
    """Qwen's template puts one line break on each side of a value."""
    written = written.replace("\r\n", "\n") if written.startswith("\r\n") else written
    if written.endswith((" ", "\t")):
        return _untyped(written, tag)
    return text_node(written.removeprefix("\n").removesuffix("\n"), tag.end(), bare=True)


class _Tags(NamedTuple):
    """Each value stands between `argument`, whose group `key` names it, and `argument_end`."""

    argument: re.Pattern[str]
    argument_end: re.Pattern[str]
    call_end: re.Pattern[str]
    value_of: Callable[[str, re.Match[str]], Node] = _untyped

    def read(self, text: str, opening: re.Match[str]) -> Reading:
        fields: dict[str, Node] = {}
        at, key, flaw = after_space(text, opening.end()), None, None
        if text.startswith("{", at):  # Llama 3.1 has Qwen's outer tag, around one JSON object.
            return json_arguments(text, opening)
        while not (closed := self.call_end.match(text, at)):
            tag = self.argument.match(text, at)
            if tag is None:
                flaw = stopped_at(text, at, "an argument or the end of the call")
                if flaw.kind is FaultKind.CUT_OFF:
                    at = len(text)
                elif key:
                    fields[key] = fields[key].as_gap(flaw.kind, "what follows may be part of this")
                break
            key, start = tag["key"].strip(), tag.end()
            end = self.argument_end.search(text, start)
            if end is None:
                add_field(fields, key, cut_text(text[start:].partition("<")[0].strip(), start))
                at = len(text)
                break
            add_field(fields, key, self.value_of(text[start : end.start()], tag))
            at = after_space(text, end.end())
        node = container(fields, opening.end(), (), flaw, unclosed=not closed)
        return as_call(opening, node, closed.end() if closed else at, lost=not closed)


NOTATIONS = (
    # GLM: <tool_call>name<arg_key>key</arg_key><arg_value>value</arg_value></tool_call>
    # LongCat starts each tag with longcat_. Its first models put a JSON envelope in the outer one.
    Notation(
        deferred(rf"<{_CAT}tool_call>\s*+{TOOL}(?=\s*+<(?:{_CAT}arg_key|/{_CAT}tool_call)>)"),
        _Tags(
            deferred(rf"<{_CAT}arg_key>{_KEY}</{_CAT}arg_key>\s*+<{_CAT}arg_value>"),
            deferred(f"</{_CAT}arg_value>"),
            deferred(f"</{_CAT}tool_call>"),
        ).read,
        before=("<longcat_tool_call>",),
        after=("</longcat_tool_call>", "</longcat_s>"),
    ),
    # MiniMax M2 and others: <invoke name="name"><parameter name="key">value</parameter></invoke>
    # DeepSeek V3.2 prefixes each tag with ｜DSML｜, and says whether a value is a string or JSON.
    Notation(
        deferred(rf"""<{_PREFIX}invoke name=["']?{TOOL}["']?>"""),
        _Tags(
            deferred(
                rf"""<{_PREFIX}parameter name=["']?{_KEY}["']?"""
                r'(?: string="(?P<string>true|false)")?>'
            ),
            deferred(rf"</{_PREFIX}parameter>"),
            deferred(rf"</{_PREFIX}invoke>"),
        ).read,
        before=tuple(f"<{frame}>" for frame in _FRAMES),
        after=tuple(f"</{frame}>" for frame in _FRAMES),
    ),
    # Qwen3-Coder and Seed: <function=name><parameter=key>value</parameter></function>
    Notation(
        deferred(rf"<function={TOOL}>"),
        _Tags(
            deferred(rf"<parameter={_KEY}>"),
            deferred("</parameter>"),
            deferred("</function>"),
            _on_own_lines,
        ).read,
        before=("<seed:tool_call>",),
        after=("</seed:tool_call>",),
    ),
)
