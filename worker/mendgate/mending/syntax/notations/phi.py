"""Phi-4-mini: functools[{"name": …, "arguments": {…}}]. The list holds ordinary envelopes."""

import re

from mendgate.mending.kinds import EditKind
from mendgate.mending.syntax.calls import Notation
from mendgate.mending.syntax.reader import Reading, read
from mendgate.mending.tree import Note


def _read(text: str, opening: re.Match[str]) -> Reading:
    calls = read(text, opening.end())
    note = Note(EditKind.TAGS, opening[0], "", opening.start())
    return calls._replace(node=calls.node.noting(note), start=opening.start())


NOTATION = Notation(re.compile(r"functools ?(?=\[)"), _read)
