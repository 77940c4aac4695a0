"""Signs that a pair of brackets holds only a part of what the model wrote."""

import re

from mendgate.mending.marks import ELLIPSIS
from mendgate.mending.tree import NoAnswerError
from mendgate.values.faults import FaultKind
from mendgate.values.patterns import deferred

EXTRA_CLOSERS = deferred(r"(?:\s*+[}\]])++")
_NEAR = 200
_KEY = r"""["'][\w -]{1,80}+["'][ \t]*+:"""
_HEAD = deferred(rf"(?:{_KEY}|[\[{{]|[\"}}\]],|\{{[^{{}}]{{0,80}}:)\s*+\Z")
_MORE_MEMBERS = deferred(
    rf"""[\s}}\]]*+(?:,?\s*+{_KEY}|,\s*+(?:["'{{\[]|-?[0-9.]++\s*+(?:,|\Z)|\w++:|\Z)|,?\s*+{ELLIPSIS})"""
    r"""|["']|[ \t]*+[+*|][ \t]*+[0-9{\["]"""
)
_STRAY_END = deferred(r"""["'][ \t]*+\}|"\s*+[}\]]|\n[ \t]*+\}""")
_NEW_BLOCK = deferred(
    r"(?:```[ \t]*+json|<tool_call>|(?:answer|version|json|final)\W{0,2}:\W{0,2})\Z", re.IGNORECASE
)


def check_whole(lead: str, tail: str, opener: str) -> None:
    """`lead` and `tail` are the text before and after a value that starts with `opener`."""
    if _follows_a_member(lead) or _is_enclosed(lead, tail):
        raise NoAnswerError(FaultKind.SYNTAX, "found a value whose opening is missing or broken")
    if _closes_something_else(tail, opener) or _MORE_MEMBERS.match(tail):
        raise NoAnswerError(FaultKind.SYNTAX, "the JSON closes early, and more of it follows")
    if _NEW_BLOCK.search(tail.rstrip()[-20:]):
        raise NoAnswerError(FaultKind.CUT_OFF, "the text ends where a further answer begins")


def _follows_a_member(lead: str) -> bool:
    """`"lines": ` or `"a", ` stands just before the value."""
    near = lead.rstrip()[-_NEAR:]
    return near.endswith((":", "[", "{", ",")) and bool(_HEAD.search(near))


def _is_enclosed(lead: str, tail: str) -> bool:
    """A bracket that opens before the value is still open."""
    return ("{" in lead or "[" in lead) and any(
        lead.count(opener) > lead.count(closer)
        and (tail.count(closer) > tail.count(opener) or lead.lstrip().startswith(opener))
        for opener, closer in ("{}", "[]")
    )


def _closes_something_else(tail: str, opener: str) -> bool:
    """A closing bracket follows that is more than a spare copy of the value's own."""
    closer = "]" if opener == "[" else "}"
    spare = match[0] if (match := EXTRA_CLOSERS.match(tail)) else ""
    rest = tail[len(spare) :]
    unopened = rest.count(closer) > rest.count(opener)
    return bool(spare.replace(closer, "").strip() or unopened or _STRAY_END.search(rest))
