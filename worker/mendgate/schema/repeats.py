"""Counted repeats inside one another multiply the states that each character must pass through."""

import re

from mendgate.values.limits import MAX_NESTED_REPEATS

_TOKEN = re.compile(
    r"""
      \\.                                # an escape
    | \[\^?(?:\\.|[^\]\\])*\]           # a class: [a-z(]
    | \{(?P<counts>[0-9]{1,9},?[0-9]{0,9})\}  # a count: {50} or {0,100}
    | .
    """,
    re.VERBOSE | re.DOTALL,
)


def multiplies(pattern: str) -> bool:
    """True of `(.{0,100}a){50}`, which has 5,000 copies of its dot, but not of `.{0,5000}`."""
    groups, last = [1], 1  # The most copies of anything in each open group, and in the last atom.
    for token in _TOKEN.finditer(pattern) if "){" in pattern else ():
        if token["counts"]:
            copies = last * max(int(count or 0) for count in token["counts"].split(","))
            if 1 < last < copies and copies > MAX_NESTED_REPEATS:
                return True
            last = copies
        elif token[0] == "(":
            groups.append(last := 1)
        else:
            last = groups.pop() if token[0] == ")" and len(groups) > 1 else 1
        groups[-1] = max(groups[-1], last)
    return False
