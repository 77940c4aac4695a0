"""Kimi K2: <|tool_call_begin|>functions.name:0<|tool_call_argument_begin|>{…}<|tool_call_end|>."""

import re
from functools import partial

from mendgate.mending.syntax.calls import TOOL, Notation, json_arguments

NOTATION = Notation(
    re.compile(
        rf"<\|tool_call_begin\|>\s*+{TOOL}(?::\w{{1,40}}+)?+\s*+<\|tool_call_argument_begin\|>"
    ),
    partial(json_arguments, closers=("<|tool_call_end|>",)),
    before=("<|tool_calls_section_begin|>",),
    after=("<|tool_call_end|>", "<|tool_calls_section_end|>"),
)
