"""The model-labelled hard outputs in mend.jsonl."""

from pathlib import Path

import pytest

from mendgate.values.exact import loads, same
from tools.fuzz.promises import checked

CASES = [loads(line) for line in Path(__file__).with_name("mend.jsonl").read_bytes().splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case_has_its_labelled_outcome(case):
    result = checked(case["output"], case["schema"], finish_reason=case.get("finish_reason"))
    if result.ok:
        assert case["expect"] != "refuse"
        assert same(result.value, case["value"])
    else:
        assert case["expect"] != "repaired"
        assert same(result.salvage, case.get("salvage", result.salvage))
