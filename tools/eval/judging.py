"""Whether an accepted value is wrong. It knows nothing of how either tool works."""

import re

from mendgate.values.exact import dumps, loads, same
from mendgate.values.paths import ABSENT, leaves

_LATEX_AS_CONTROL = re.compile(r"[\b\f]|\t(imes|ext|heta)|\r(ight|ho)")


def judge(row, value):
    """One of "right", "wrong", "refused" and "missed". Unlabelled, "right" is "not shown wrong"."""
    if value is ABSENT:
        return "missed" if row.get("expect") == "repaired" else "refused"
    if "expect" in row:
        # Written out and read back, a float counts as the digits that a consumer would get.
        right = row["expect"] != "refuse" and same(loads(dumps(value)), row["value"])
    else:
        right = not _shown_wrong(row, value)
    return "right" if right else "wrong"


def _shown_wrong(row, value):
    if row.get("meta", {}).get("fault") == "truncated":
        return True
    written = _skeleton(row["output"])
    return any(
        _LATEX_AS_CONTROL.search(leaf) or leaf == "___" or _skeleton(leaf) not in written
        for _, leaf in leaves(value)
        if isinstance(leaf, str)
    )


def _skeleton(text):
    """ASCII letters and digits, less whatever an escape could account for."""
    text = re.sub(r"\\u[0-9a-fA-F]{4}", "", text)
    return re.sub(r"[^a-z0-9]|[ntrbf]", "", text.encode("ascii", "ignore").decode().lower())
