"""The model-labelled hard outputs in mend.jsonl and mend-reported.jsonl."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mendgate
from mendgate.values.exact import loads, same
from mendgate.values.paths import ABSENT
from tools.fuzz.promises import checked

FILES = sorted(Path(__file__).parent.glob("mend*.jsonl"))
CASES = [loads(line) for file in FILES for line in file.read_bytes().splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case_has_its_labelled_outcome(case):
    result = checked(case["output"], case["schema"], finish_reason=case.get("finish_reason"))
    if result.ok:
        assert case["expect"] != "refuse"
        assert same(result.value, case["value"])
    else:
        assert case["expect"] != "repaired"
        kept = {} if result.doubt or result.draft is ABSENT else case.get("salvage", result.salvage)
        assert same(result.salvage, kept)


def test_high_risk_passes_on_nothing_wrong_without_the_disowning_phrases(tmp_path):
    leave_out = shutil.ignore_patterns("disowning", "__pycache__")
    shutil.copytree(Path(mendgate.__file__).parent, tmp_path / "mendgate", ignore=leave_out)
    cases = [json.loads(line) for file in FILES for line in file.read_bytes().splitlines()]
    fields = ("output", "schema", "finish_reason")
    failures = [{"risk": "HIGH"} | {key: c[key] for key in fields if key in c} for c in cases]
    done = subprocess.run(
        [sys.executable, "-m", "mendgate", "check", "-", "--json"],
        input="\n".join(map(json.dumps, failures)).encode(),
        capture_output=True,
        cwd=tmp_path,
        check=True,
    )
    results = dict(zip((c["id"] for c in CASES), map(loads, done.stdout.splitlines()), strict=True))
    assert results["disowned-european-1"]["decision"]["reason_code"] == "HIGH_RISK_LOW_CONFIDENCE"
    for case in CASES:
        result = results[case["id"]]
        if result["route"] == "repaired":
            assert case["expect"] != "refuse" and same(result["value"], case["value"]), case["id"]
        elif case["expect"] != "repaired" and "salvage" in case:
            assert result.get("salvage", {}).items() <= case["salvage"].items(), case["id"]
