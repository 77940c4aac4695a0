"""gpt-oss: <|channel|>commentary to=functions.name <|constrain|>json<|message|>{…}<|call|>.

The recipient may come before the channel, and a server may have stripped the tokens.
"""

import re
from functools import partial

from mendgate.mending.syntax.calls import TOOL, Notation, json_arguments
from mendgate.values.patterns import deferred

_CHANNEL = r"(?:<\|channel\|> ?)?(?:commentary|analysis)"
_ROLE = r"(?:<\|start\|> ?)?assistant"
_FORMAT = r"(?: *+<\|constrain\|>)?+(?: *+json)?+"

NOTATION = Notation(
    deferred(
        rf"(?:{_ROLE}(?:{_CHANNEL})?|{_CHANNEL}|\A) ?to={TOOL}"
        rf"(?: ?{_CHANNEL})?+{_FORMAT}(?: ?<\|message\|>)?+"
    ),
    partial(json_arguments, closers=("<|call|>",)),
    before=("<|start|>assistant", "<|start|>"),
    after=("<|call|>", "<|return|>"),
    hint=re.compile("to="),
)
