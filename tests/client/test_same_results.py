"""`repair`, `check` and `run` decide alike, with one function for a model."""

import json
import re
from pathlib import Path

import pytest

import mendgate
from mendgate.values.exact import dumps
from tests.support.records import exact

TESTS = Path(__file__).parents[1]
OPTIONS = {"prompt", "context", "finish_reason", "errors", "partial_allowed", "risk", "locale"}
COMPARED = ("route", "decision", "value", "proposal", "salvage", "supplied", "edits", "errors")


def ask(messages, schema):
    """Gives the last number of the source for every field, which is right now and then."""
    source = "".join(re.findall(r"(?s)<source-\w+>(.*)</source-", messages[-1]["content"]))
    numbers = [word.rstrip(".") for word in source.split() if word[0].isdigit()]
    return json.dumps(dict.fromkeys(schema.get("required", ()), [*numbers, "?"][-2:][0]))


def first_failures():
    """The cases of the mender and of the gate that an application could report."""
    for name in ("mending/mend.jsonl", "mending/mend-reported.jsonl", "gate/cases.jsonl"):
        for case in map(exact, (TESTS / name).read_text().split("\n")[:-1]):
            case = case.get("failure", case)
            plain = isinstance(case, dict) and not case.get("history")
            if plain and isinstance(case.get("output"), str) and "schema" in case:
                yield {name: case[name] for name in case.keys() & {"schema", "output", *OPTIONS}}


@pytest.mark.usefixtures("bootstrap")
def test_repair_check_and_run_give_the_same_results(stack, tmp_path):
    failures, here = [], {}
    for number, failure in enumerate(first_failures()):
        failure["id"] = str(number)
        try:
            here[failure["id"]] = mendgate.repair(**failure, ask=ask).result
        except mendgate.MendgateError as error:
            assert "cannot be" in str(error)  # It is refused before any record is made.
        else:
            failures.append(failure)
    assert len(failures) > 140
    assert {result["route"] for result in here.values() if result["attempts"]} >= {
        "repaired",
        "human-review",
    }

    file = tmp_path / "failures.jsonl"
    file.write_bytes(b"\n".join(map(dumps, failures)))
    env = {"MENDGATE_MODEL_FUNCTION": "tests.client.test_same_results:ask"}
    env["PYTHONPATH"] = str(TESTS.parent)
    stack.apply(1).produce(*failures)
    stack.worker(env=env)
    checked = stack.command("check", file, "--json", env=env).stdout.split("\n")[:-1]
    ends = ("repaired", "partial-salvage", "human-review", "dead-letter")
    ran = [record.value for record in stack.wait_for(len(failures), *ends)]

    def essence(results):
        return {r["id"]: [r["attempts"], *map(r.get, COMPARED)] for r in map(exact, results)}

    assert essence(checked) == essence(map(dumps, here.values())) == essence(ran)
