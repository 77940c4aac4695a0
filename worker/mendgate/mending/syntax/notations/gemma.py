"""Gemma 4: <|tool_call>call:name{key:<|"|>text<|"|>,count:2}<tool_call|>.

FunctionGemma has other outer tokens, and <escape> around a string.
"""

import re
from functools import partial

from mendgate.mending.syntax.calls import TOOL, Notation, json_arguments, text_node
from mendgate.mending.syntax.reader import OpenContainer, ValueReader
from mendgate.mending.syntax.strings import Within
from mendgate.mending.tree import Node, gap
from mendgate.schema.wording import clip
from mendgate.values.faults import FaultKind

_QUOTE = re.compile(r'<\|"\|>|<escape>')
_QUOTED_KEY = re.compile(r'<\|"\|>([\w .-]{1,200}+)<\|"\|>:')


class _GemmaReader(ValueReader):
    def value(self, within: Within, depth: int, *, grouped_list: bool = False) -> Node:
        text, start = self.text, self.at
        quote = _QUOTE.match(text, start)
        if quote is None:
            return super().value(within, depth, grouped_list=grouped_list)
        end = text.find(quote[0], quote.end())
        if end >= 0:
            self.at = end + len(quote[0])
            return text_node(text[quote.end() : end], start)
        self.at, self.lost = len(text), True
        written = text[quote.end() :].partition("<")[0]
        message = "the text ends inside this string"
        return gap(FaultKind.CUT_OFF, message, clip(written, len(written)), start)

    def key(self, held: OpenContainer) -> str | None:
        if quoted := _QUOTED_KEY.match(self.text, self.at):
            self.at = quoted.end()
            return quoted[1]
        return super().key(held)


NOTATION = Notation(
    re.compile(rf"(?:<\|tool_call>|<start_function_call>)\s*+call:{TOOL}"),
    partial(json_arguments, reader=_GemmaReader),
    after=("<tool_call|>", "<|tool_response>", "<end_function_call>", "<start_function_response>"),
)
