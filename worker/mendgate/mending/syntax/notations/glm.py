"""GLM: <tool_call>name<arg_key>key</arg_key><arg_value>value</arg_value></tool_call>.

LongCat starts each tag with longcat_. Its first models put a JSON envelope in the outer one.
"""

import re
from functools import partial

from mendgate.mending.syntax.calls import KEY, TOOL, Notation, tagged_arguments, untyped

_CALL, _KEY, _VALUE = (f"(?:longcat_)?+{tag}>" for tag in ("tool_call", "arg_key", "arg_value"))

NOTATION = Notation(
    re.compile(rf"<{_CALL}\s*+{TOOL}(?=\s*+(?:<{_KEY}|</{_CALL}))"),
    partial(
        tagged_arguments,
        argument=re.compile(rf"<{_KEY}{KEY}</{_KEY}\s*+<{_VALUE}"),
        argument_end=re.compile(f"</{_VALUE}"),
        call_end=re.compile(f"</{_CALL}"),
        value_of=untyped,
    ),
    before=("<longcat_tool_call>",),
    after=("</longcat_tool_call>", "</longcat_s>"),
)
