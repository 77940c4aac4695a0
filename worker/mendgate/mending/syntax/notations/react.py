"""ReAct: a line `Action: name`, then `Action Input: {…}`. A `Thought:` line may come first."""

import re

from mendgate.mending.syntax.calls import TOOL, Notation, json_arguments
from mendgate.values.patterns import deferred

_STEP = r"(?:[ ]\d{1,3})?+ [*]{0,2}+ [ ]?+ : [*]{0,2}+"

NOTATION = Notation(
    deferred(
        rf"""^ (?: [ *]{{0,8}}+ Thought {_STEP} [^\n]{{0,2000}}+ \n\s{{0,20}}+ )?
        [ *]{{0,8}}+ Action {_STEP} [ `]{{0,8}}+ {TOOL} `?+ \s{{1,20}}+
        [*]{{0,2}}+ Action (?:[ ]\d{{1,3}})?+ [ ]Input {_STEP} (?: \s*+ ```(?:json)?+ )?+""",
        re.VERBOSE | re.MULTILINE,
    ),
    json_arguments,
    hint=re.compile("Input"),
)
