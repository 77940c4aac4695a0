"""The manual says what mending does."""

import doctest
import re
from pathlib import Path

from mendgate.mending.kinds import EditKind
from mendgate.values import limits

DOCS = Path(__file__).parents[2] / "docs"


def test_the_table_of_edits_is_the_codes():
    section = (DOCS / "decisions.md").read_text().split("### Edits")[1].split("\n#")[0]
    rows = re.findall(r"^\| `(\w+)` \| ([\d.]+) \| (.+) \|$", section, re.MULTILINE)
    assert rows == [(k.label, f"{k.confidence:.2f}", k.meaning) for k in EditKind]


def test_the_table_of_limits_is_the_codes():
    rows = dict(re.findall(r"`(MAX_\w+)`.* \| ([\d,]+) \|", (DOCS / "security.md").read_text()))
    assert rows == {name: f"{n:,}" for name, n in vars(limits).items() if name.startswith("MAX_")}


def test_the_example_runs_as_shown():
    (example,) = re.findall(r"```pycon\n(.*?)```", (DOCS / "python.md").read_text(), re.DOTALL)
    test = doctest.DocTestParser().get_doctest(example, {}, "python.md", None, 0)
    outcome = doctest.DocTestRunner().run(test)
    assert outcome.attempted and not outcome.failed
