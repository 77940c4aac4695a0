"""Model-written failures, each with the decision that the gate's tables give it."""

from functools import reduce
from pathlib import Path

import jsonschema_rs
import pytest

from mendgate.values.exact import dumps, same
from tests.support.records import audit_entry, exact, verdict_on
from tools.generate.contract import generated_files

CASES = [
    exact(line)
    for name in ("cases.jsonl", "attempts.jsonl")
    for line in Path(__file__).with_name(name).read_bytes().splitlines()
]
FILES = generated_files()
SCHEMAS = {
    name: jsonschema_rs.validator_for(exact(FILES[f"schemas/{name}.schema.json"]))
    for name in ("result", "audit", "failure")
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_decision_and_wire_form(case):
    failure = dict(case["failure"])
    verdict = verdict_on(failure, failure.pop("headers", {}))
    result = exact(dumps(verdict.result))

    for path, wanted in case["expect"].items():
        assert same(reduce(dict.get, path.split("."), result), wanted), path
    decision = result["decision"]
    assert bool(decision["repair_instructions"]) == (decision["decision"] == "REPAIR")
    assert ("value" in result) == (result["route"] == "repaired")
    SCHEMAS["result"].validate(result)
    SCHEMAS["audit"].validate(audit_entry(verdict))
    SCHEMAS["failure"].validate(result["failure"])
