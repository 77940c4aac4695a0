"""DeepSeek V3.1: <｜tool▁call▁begin｜>name<｜tool▁sep｜>{…}<｜tool▁call▁end｜>.

V3 and R1 write `function` before the separator, the name after it, and a fence.
"""

import re
from functools import partial

from mendgate.mending.syntax.calls import TOOL, Notation, json_arguments

_SEPARATOR = "<｜tool▁sep｜>"
_END = "<｜tool▁call▁end｜>"

NOTATION = Notation(
    re.compile(
        rf"<｜tool▁call▁begin｜>\s*+(?:function\s*+{_SEPARATOR})?+{TOOL}"
        rf"(?:{_SEPARATOR}|\s*+```(?:json)?+)?+"
    ),
    partial(json_arguments, closers=(_END,)),
    before=("<｜tool▁calls▁begin｜>",),
    after=(_END, "<｜tool▁calls▁end｜>"),
)
