"""A provider's batch results as the input of `check`, and its `--strict`."""

import json

from tests.support.commands import json_lines, mendgate
from tests.support.records import GOOD, INVOICE, NO_TOTAL, PROMPT, VALUE, output


def openais(name, text):
    body = {"model": "m", "choices": [{"message": {"content": text}, "finish_reason": "stop"}]}
    return {"id": "b", "custom_id": name, "response": {"status_code": 200, "body": body}}


def saved(folder, name, *values):
    (folder / name).write_text("\n".join(map(json.dumps, values)), encoding="utf-8-sig")
    return str(folder / name)


def test_each_line_is_a_failure_with_its_requests_prompt(tmp_path):
    use = {"type": "tool_use", "id": "t", "name": "book_it", "input": json.loads(GOOD)}
    message = {"type": "message", "content": [use], "stop_reason": "tool_use"}
    results = saved(
        tmp_path,
        "results.jsonl",
        *(openais("good", GOOD), openais("short", NO_TOTAL), {"id": "own", "output": GOOD}),
        {"custom_id": "call", "result": {"type": "succeeded", "message": message}},
        {"custom_id": "late", "result": {"type": "expired"}},
    )
    requests = saved(
        tmp_path,
        "requests.jsonl",
        {"custom_id": "call", "params": {"tool_choice": {"type": "tool", "name": "book_it"}}},
        {"custom_id": "short", "body": {"messages": [{"role": "user", "content": PROMPT}]}},
    )
    flags = ("--schema", saved(tmp_path, "invoice.json", INVOICE), "--requests", requests)
    found = {r["id"]: r for r in json_lines(mendgate("check", results, "--json", *flags))}
    assert [found[name]["value"] for name in ("good", "own", "call")] == [VALUE] * 3
    assert (found["short"]["route"], found["short"]["failure"]["model"]) == ("repair-retry", "m")
    assert "the request failed (expired)" in found["late"]["errors"][0]["message"]


def test_a_batch_without_its_schema_says_what_it_lacks():
    (result,) = json_lines(mendgate("check", "-", "--json", stdin=json.dumps(openais("a", GOOD))))
    assert "--schema" in result["decision"]["rationale"]


def test_strict_fails_unless_every_record_ends_in_a_value(tmp_path):
    assert mendgate("check", saved(tmp_path, "a", output()), "--strict").returncode == 0
    failed = mendgate(
        "check", saved(tmp_path, "b", output(), output(NO_TOTAL)), "--strict", status=1
    )
    assert (failed.returncode, failed.stderr) == (1, "1 record did not end in a value.\n")
