"""docs/mending.md says what the code does."""

import doctest
import re
from pathlib import Path

from mendgate.mending.kinds import EditKind
from mendgate.values import limits

PAGE = (Path(__file__).parents[2] / "docs" / "mending.md").read_text()


def test_the_table_of_edits_is_the_codes():
    rows = re.findall(r"^\| `(\w+)` \| (\w+) \| ([\d.]+) \| (.+) \|$", PAGE, re.MULTILINE)
    assert rows == [(k.label, k.stage.value, f"{k.confidence:.2f}", k.meaning) for k in EditKind]


def test_the_table_of_limits_is_the_codes():
    rows = dict(re.findall(r"^\| `(MAX_\w+)` \| ([\d,]+) \|", PAGE, re.MULTILINE))
    assert rows == {name: f"{n:,}" for name, n in vars(limits).items() if name.startswith("MAX_")}


def test_the_example_runs_as_shown():
    (example,) = re.findall(r"```pycon\n(.*?)```", PAGE, re.DOTALL)
    test = doctest.DocTestParser().get_doctest(example, {}, "mending.md", None, 0)
    outcome = doctest.DocTestRunner().run(test)
    assert outcome.attempted and not outcome.failed
