"""The evaluation can tell a wrong value when it sees one."""

from decimal import Decimal

import pytest

from mendgate.values.paths import ABSENT
from tools.eval.judging import judge


@pytest.mark.parametrize(
    ("row", "value", "verdict"),
    [
        ({"expect": "repaired", "value": Decimal("0.1")}, 0.1, "right"),
        ({"expect": "repaired", "value": 1}, True, "wrong"),
        ({"expect": "repaired", "value": 1}, ABSENT, "missed"),
        ({"expect": "either", "value": 1}, ABSENT, "refused"),
        ({"expect": "refuse"}, 1, "wrong"),
        ({"output": "['a']"}, ["a"], "right"),
        ({"output": "['a']"}, ["z"], "wrong"),
        ({"output": "['a'", "meta": {"fault": "truncated"}}, ["a"], "wrong"),
        ({"output": r'["\frac"]'}, ["\frac"], "wrong"),
        ({"output": '["___"]'}, ["___"], "wrong"),
    ],
)
def test_verdicts(row, value, verdict):
    assert judge(row, value) == verdict
