"""Apertus: <|tools_prefix|>[{"name": {…}}]<|tools_suffix|>."""

import re

from mendgate.mending.syntax.calls import TOOL, Notation, as_call, json_arguments, stopped_at
from mendgate.mending.syntax.reader import Reading
from mendgate.mending.tree import gap

_END = re.compile(r"\s*+\}\s*+\]")


def _read(text: str, opening: re.Match[str]) -> Reading:
    call = json_arguments(text, opening)
    if not call.lost and (end := _END.match(text, call.end)):
        return call._replace(end=end.end())
    flaw = stopped_at(text, call.end, "the end of the one call")
    return as_call(opening, gap(*flaw, "", call.end), call.end, lost=True)


NOTATION = Notation(
    re.compile(rf'<\|tools_prefix\|>\s*+\[\s*+\{{\s*+"{TOOL}"\s*+:'),
    _read,
    after=("<|tools_suffix|>", "<|assistant_end|>"),
)
