"""What a provider's finish reason says of how a text ended."""

import re

# Providers and gateways spell these in many ways. A filter or an error also stops a model midway.
_CUT_OFF = re.compile(
    r"length|max.?(?:output.?|new.?|completion.?)?tokens?|limit|context.?window|truncat|incomplete"
    r"|filter|safety|recitation|blocklist|prohibited|spii|guardrail|refusal|error|abort|cancel"
    r"|time.?out|pause|insufficient|malformed|language|unexpected|too.?many|missing|fail|blocked"
    r"|in.?progress|queued|no.?image|armor|escalation|continuation|repetition|(?<![a-z])other$",
    re.IGNORECASE,
)
_REFUSED = re.compile(r"refusal|filter|safety|prohibited|guardrail|block|armor", re.IGNORECASE)
_CALLED = frozenset({"tool_calls", "tool_call", "tool_use", "function_call"})
_ENDED = _CALLED | {"stop", "end_turn", "eos", "eos_token", "complete", "completed"}


def is_cut_off(finish_reason: str | None) -> bool:
    """Whether the provider says that something other than the model ended the text."""
    return finish_reason not in (None, "stop") and bool(_CUT_OFF.search(str(finish_reason)))


def was_refused(finish_reason: str | None) -> bool:
    """Whether the model, or the provider's filter, would not answer."""
    return bool(_REFUSED.search(finish_reason or ""))


def has_ended(finish_reason: str | None) -> bool:
    """Whether the provider says that the model ended the text. An unknown reason says nothing."""
    return (finish_reason or "").lower().rpartition(".")[2] in _ENDED


def has_called(finish_reason: str | None) -> bool:
    return (finish_reason or "").lower() in _CALLED
