"""Mistral: [TOOL_CALLS]name[ARGS]{…}. Some versions add a call id, or leave out [ARGS]."""

import re

from mendgate.mending.syntax.calls import TOOL, Notation, json_arguments

NOTATION = Notation(
    re.compile(rf"\[TOOL_CALLS\]\s*+{TOOL}(?:\[CALL_ID\]\w{{1,40}}+)?+(?:\s*+\[ARGS\])?+"),
    json_arguments,
    before=("[TOOL_CALLS]",),
)
