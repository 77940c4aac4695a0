"""JSON Lines, where the schema wants a list."""

import re
from itertools import pairwise

from mendgate.mending.kinds import EditKind
from mendgate.mending.syntax.reader import Reading
from mendgate.mending.tree import Flaw, Note, container
from mendgate.reading.finish_reasons import has_ended
from mendgate.schema.places import Place
from mendgate.values.faults import FaultKind

_LINE_BREAK = re.compile(r"[ \t\r]*+\n\s*+")
_CLOSING_FENCE = re.compile(r"\s*+```")
_UNENDED = Flaw(FaultKind.CUT_OFF, "nothing shows that the last line is the last item")


def as_one_list(text: str, lines: list[Reading], root: Place, ending: str | None) -> Reading | None:
    """No bracket closes such a list, so a fence or the finish reason has to."""
    if len(lines) < 2 or root.admits("object") or not root.admits("array"):
        return None
    if not all(isinstance(line.node.value, dict) and line.tool is None for line in lines):
        return None
    if not all(_LINE_BREAK.fullmatch(text, a.end, b.start) for a, b in pairwise(lines)):
        return None
    start, last = lines[0].start, lines[-1]
    fenced = "```" in text[:start] and _CLOSING_FENCE.match(text, last.end)
    ended = fenced or (has_ended(ending) and not text[last.end :].strip())
    note = Note(EditKind.JSON_LINES, "\n", ",", lines[0].end)
    flaw = None if ended or last.lost else _UNENDED
    node = container([line.node for line in lines], start, (note,), flaw, unclosed=last.lost)
    commented = any(line.commented for line in lines)
    return Reading(node, start, last.end, last.lost, commented=commented)
