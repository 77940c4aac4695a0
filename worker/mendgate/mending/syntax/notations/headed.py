"""Calls with a header that names the tool, and then one object of arguments."""

import re
from functools import partial

from mendgate.mending.kinds import EditKind
from mendgate.mending.syntax.calls import (
    TOOL,
    Notation,
    broken_call,
    cut_text,
    json_arguments,
    text_node,
)
from mendgate.mending.syntax.reader import OpenContainer, Reading, ValueReader, read
from mendgate.mending.syntax.strings import Within
from mendgate.mending.tree import Node, Note
from mendgate.values.patterns import deferred

_APERTUS_END = deferred(r"\s*+\}\s*+\]")
_GEMMA_QUOTE = deferred(r'<\|"\|>|<escape>')
_GEMMA_KEY = deferred(r'<\|"\|>([\w .-]{1,200}+)<\|"\|>:')
_CHANNEL = r"(?:<\|channel\|> ?)?(?:commentary|analysis)"
_STEP = r"(?:[ ]\d{1,3})?+ [*]{0,2}+ [ ]?+ : [*]{0,2}+"


def _read_apertus(text: str, opening: re.Match[str]) -> Reading:
    call = json_arguments(text, opening)
    if not call.lost and (end := _APERTUS_END.match(text, call.end)):
        return call._replace(end=end.end())
    return broken_call(opening, call.end, "the end of the one call")


def _read_phi(text: str, opening: re.Match[str]) -> Reading:
    calls = read(text, opening.end())
    note = Note(EditKind.TAGS, opening[0])
    return calls._replace(node=calls.node.noting(note), start=opening.start())


class _GemmaReader(ValueReader):
    def value(self, within: Within, depth: int, *, grouped_list: bool = False) -> Node:
        text, start = self.text, self.at
        quote = _GEMMA_QUOTE.match(text, start)
        if quote is None:
            return super().value(within, depth, grouped_list=grouped_list)
        end = text.find(quote[0], quote.end())
        if end >= 0:
            self.at = end + len(quote[0])
            return text_node(text[quote.end() : end], start)
        self.at, self.lost = len(text), True
        return cut_text(text[quote.end() :].partition("<")[0], start)

    def key(self, held: OpenContainer) -> str | None:
        if quoted := _GEMMA_KEY.match(self.text, self.at):
            self.at = quoted.end()
            return quoted[1]
        return super().key(held)


NOTATIONS = (
    # Apertus: <|tools_prefix|>[{"name": {…}}]<|tools_suffix|>
    Notation(
        deferred(rf'<\|tools_prefix\|>\s*+\[\s*+\{{\s*+"{TOOL}"\s*+:'),
        _read_apertus,
        after=("<|tools_suffix|>", "<|assistant_end|>"),
    ),
    # DeepSeek V3.1. V3 and R1 write `function` before the separator, then the name and a fence.
    Notation(
        deferred(
            rf"<｜tool▁call▁begin｜>\s*+(?:function\s*+<｜tool▁sep｜>)?+{TOOL}"
            r"(?:<｜tool▁sep｜>|\s*+```(?:json)?+)?+"
        ),
        partial(json_arguments, closers=("<｜tool▁call▁end｜>",)),
        before=("<｜tool▁calls▁begin｜>",),
        after=("<｜tool▁call▁end｜>", "<｜tool▁calls▁end｜>"),
    ),
    # Gemma 4: <|tool_call>call:name{key:<|"|>text<|"|>,count:2}. FunctionGemma quotes by <escape>.
    Notation(
        deferred(rf"<(?:\|tool_call|start_function_call)>\s*+call:{TOOL}"),
        partial(json_arguments, reader=_GemmaReader),
        after=(
            "<tool_call|>",
            "<|tool_response>",
            "<end_function_call>",
            "<start_function_response>",
        ),
    ),
    # gpt-oss: <|channel|>commentary to=functions.name <|constrain|>json<|message|>{…}<|call|>
    # The recipient may come before the channel, and a server may have stripped the tokens.
    Notation(
        deferred(
            rf"(?:(?:<\|start\|> ?)?assistant(?:{_CHANNEL})?|{_CHANNEL}|\A) ?to={TOOL}"
            rf"(?: ?{_CHANNEL})?+(?: *+<\|constrain\|>)?+(?: *+json)?+(?: ?<\|message\|>)?+"
        ),
        partial(json_arguments, closers=("<|call|>",)),
        before=("<|start|>assistant", "<|start|>"),
        after=("<|call|>", "<|return|>"),
        needs="to=",
    ),
    # Kimi K2: <|tool_call_begin|>functions.name:0<|tool_call_argument_begin|>{…}
    Notation(
        deferred(
            rf"<\|tool_call_begin\|>\s*+{TOOL}(?::\w{{1,40}}+)?+\s*+<\|tool_call_argument_begin\|>"
        ),
        partial(json_arguments, closers=("<|tool_call_end|>",)),
        before=("<|tool_calls_section_begin|>",),
        after=("<|tool_call_end|>", "<|tool_calls_section_end|>"),
    ),
    # Mistral: [TOOL_CALLS]name[ARGS]{…}. Some versions add a call id, or leave out [ARGS].
    Notation(
        deferred(rf"\[TOOL_CALLS\]\s*+{TOOL}(?:\[CALL_ID\]\w{{1,40}}+)?+(?:\s*+\[ARGS\])?+"),
        json_arguments,
        before=("[TOOL_CALLS]",),
        needs="[TOOL_CALLS]",
    ),
    # Phi-4-mini: functools[{"name": …, "arguments": {…}}]. The list holds ordinary envelopes.
    Notation(deferred(r"functools ?(?=\[)"), _read_phi, needs="functools"),
    # ReAct: a line `Action: name`, then `Action Input: {…}`. A `Thought:` line may come first.
    Notation(
        deferred(
            rf"""^ (?: [ *]{{0,8}}+ Thought {_STEP} [^\n]{{0,2000}}+ \n\s{{0,20}}+ )?
            [ *]{{0,8}}+ Action {_STEP} [ `]{{0,8}}+ {TOOL} `?+ \s{{1,20}}+
            [*]{{0,2}}+ Action (?:[ ]\d{{1,3}})?+ [ ]Input {_STEP} (?: \s*+ ```(?:json)?+ )?+""",
            re.VERBOSE | re.MULTILINE,
        ),
        json_arguments,
        needs="Input",
    ),
)
