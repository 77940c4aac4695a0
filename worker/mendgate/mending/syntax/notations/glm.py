"""GLM: <tool_call>name<arg_key>key</arg_key><arg_value>value</arg_value></tool_call>."""

import re
from functools import partial

from mendgate.mending.syntax.calls import KEY, TOOL, tagged_arguments, untyped
from mendgate.mending.syntax.notations import Notation

NOTATION = Notation(
    re.compile(rf"<tool_call>\s*+{TOOL}(?=\s*+(?:<arg_key>|</tool_call>))"),
    partial(
        tagged_arguments,
        argument=re.compile(rf"<arg_key>{KEY}</arg_key>\s*+<arg_value>"),
        argument_end=re.compile("</arg_value>"),
        call_end=re.compile("</tool_call>"),
        value_of=untyped,
    ),
)
