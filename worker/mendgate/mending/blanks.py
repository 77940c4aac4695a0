"""Strings that stand where a value should: an ellipsis, or a blank from a template."""

import re
from collections.abc import Iterable
from decimal import Decimal

from mendgate.values.exact import Json
from mendgate.values.limits import MAX_DEPTH, MAX_KEY_CHARS, in_range

ELLIPSES = frozenset({"...", "…"})

_LONGEST = 100
_HTML = "a|b|i|p|s|u|br|hr|em|li|ol|ul|td|th|tr|h[1-6]|div|span|html|head|body|img|table|script"
_BLANK = re.compile(
    r"\s*(?:_{2,}|\?{3,}|\.(?: ?\.){2,}|…+|[<\[({](?:\.{3}|…)[>\])}]"
    rf"|<(?!(?:{_HTML})>)[a-z](?:[a-z0-9 _,'|()-]|[:.](?=[ >]))*>"
    r"|(?:\[|\$?\{)(?:[a-z]+[ _]){0,3}(?:name|number|date|id|address|amount|value|email|here)[\]}]"
    r"|(?-i:YOUR_[A-Z_]+)|replace[ _]me"
    r"|\{\{ ?[\w.]+ ?\}\}|\[(?:insert|your|enter|placeholder|truncated|omitted)\b[^\]]*\]"
    r"|placeholder|etc\."
    r"|(?:your|insert)[ _][\w ]+[ _]here|(?:\.{3}|…) ?\(?(?:and )?(?:\d+ )?(?:more|etc)\b.*)\s*",
    re.IGNORECASE,
)
_SHORTENED = ("[truncated]", "(truncated)")
_NAMES_A_TYPE = re.compile(r"type|kind|format|class|return", re.IGNORECASE)
_SMALL = 2**29
# No blank begins with one of these.
_NO_BLANK = frozenset("0123456789ABCDFGHJKLMNOQSTUVWXZabcdfghjklmnoqtuvwxz")


def is_blank(text: str, key: str | int = "") -> bool:
    if text == "string":
        return isinstance(key, str) and not _NAMES_A_TYPE.search(key)
    return may_be_blank(text)


def may_be_blank(text: str) -> bool:
    """Whether it is a blank under some key."""
    if len(text) > _LONGEST:
        return text.endswith(_SHORTENED)
    return text == "string" or text.endswith(_SHORTENED) or _BLANK.fullmatch(text) is not None


def is_plain(value: Json, depth: int = 0) -> bool:
    """Whether a strictly parsed value is within the limits and holds nothing like a blank."""
    items: Iterable[Json]
    if type(value) is dict:
        for key in value:
            if len(key) > MAX_KEY_CHARS or key in ELLIPSES:
                return False
        items = value.values()
    else:
        items = value if type(value) is list else (value,)
    for item in items:
        kind = type(item)
        if kind is str:
            if item and (item[0] not in _NO_BLANK or item[-1] in "])") and may_be_blank(item):
                return False
        elif kind is dict or kind is list:
            if not is_plain(item, depth + 1):
                return False
        elif kind is int:
            if not -_SMALL < item < _SMALL and not in_range(item):
                return False
        elif kind is Decimal and not in_range(item):
            return False
    return depth < MAX_DEPTH
