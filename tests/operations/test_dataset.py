"""`dataset` writes what `check` reads, and gives the new run no help."""

from collections import Counter

import pytest

from mendgate.operations.index.filters import Filter
from mendgate.operations.insights.dataset import examples
from mendgate.values.exact import dumps
from tests.operations.pasts import Audit
from tests.operations.samples import PRIVATE, hold, named
from tests.support.commands import mendgate
from tests.support.loopback import serving
from tests.support.records import (
    BAD_ENUM,
    GOOD,
    INVOICE,
    NO_TOTAL,
    PROMPT,
    VALUE,
    call,
    exact,
    output,
)


@pytest.fixture
def audit(tmp_path):
    terms = {"payment": {"mask": ["card_number"]}, "secret": {"payload_in_audit": False}}
    audit = Audit(tmp_path, schemas=terms)
    corrected = {"restart": {"by": "ada", "note": "a hint"}, "model_response": GOOD}
    audit.add(
        audit.decided(output(id="mended")),
        audit.decided(output(BAD_ENUM, id="repaired", prompt=PROMPT)),
        audit.decided(output(BAD_ENUM, GOOD, id="repaired", prompt=PROMPT)),
        audit.decided(output(NO_TOTAL, id="restarted")),
        audit.decided(output(NO_TOTAL, corrected, id="restarted", prompt="a hint", context=VALUE)),
        *audit.settled(
            output(GOOD, id="unsure", errors=["odd"]), "edit", edited=VALUE | {"total": 77}
        ),
        *audit.settled(PRIVATE | {"id": "m"}, "edit", edited={"payer": {}, "total": 1}),
        *audit.settled(output(NO_TOTAL, id="rejected"), "reject"),
        audit.decided(output(id="private", schema=INVOICE | {"title": "secret"})),
        audit.decided(call({"result": 1}, id="call", idempotent=True)),
        audit.decided(output(NO_TOTAL, id="still held")),
    )
    return audit


@pytest.fixture
def written(audit):
    left_out = Counter()
    return list(examples(audit, audit.selected(), left_out)), left_out


def checked(tmp_path, lines, *flags, **options):
    (tmp_path / "set.jsonl").write_bytes(b"\n".join(map(dumps, lines)))
    return mendgate("check", tmp_path / "set.jsonl", *flags, **options)


def test_each_settled_output_is_written_as_it_first_failed(written):
    lines, left_out = written

    assert {x["id"]: (x["expected"]["supplied_by"], x["expected"]["by"]) for x in lines} == {
        "mended": ("mending", None),
        "repaired": ("repairer", None),
        "restarted": ("person", "ada"),
        "unsure": ("person", "ada"),
    }
    assert lines[2].keys() == {"id", "output", "schema", "expected"}
    assert (lines[2]["output"], lines[2]["expected"]["value"]) == (NO_TOTAL, VALUE)
    assert list(left_out.values()) == [1] * 4


@pytest.mark.parametrize(
    ("text", "ids", "left"),
    [("unsure", ["unsure"], 0), ("rejected", [], 1), ("private", [], 1), ("Lyon", [], 0)],
)
def test_only_what_a_search_finds_counts_as_left_out(audit, text, ids, left):
    left_out = Counter()
    lines = list(examples(audit, audit.selected(Filter(text=text)), left_out))

    assert ([line["id"] for line in lines], left_out.total()) == (ids, left)


def test_check_compares_with_the_known_values(written, tmp_path):
    other = written[0][0] | {"id": "other", "output": GOOD.replace("EUR", "USD")}
    said = checked(tmp_path, [*written[0], other, output()]).stdout

    assert 'other has "USD" at /currency. The known value is "EUR".' in said
    assert (
        "5 failures with a known value: 1 in the known value, 1 in another value, 2 held, 1 in need"
        in said
    )


def test_a_model_is_not_shown_the_known_value(written, tmp_path):
    def answer(path, body, headers):
        asked.append(body)
        choice = {"message": {"content": '{"currency": "EUR"}'}, "finish_reason": "stop"}
        return 200, dumps({"choices": [choice]})

    asked = []
    with serving(answer) as url:
        model = {"MENDGATE_MODEL_URL": url, "MENDGATE_MODEL": "m"}
        run = checked(tmp_path, written[0], "--json", env=model)

    assert "2 in the known value, 0 in another value, 2 held." in run.stderr
    assert asked
    assert "supplied_by" not in f"{asked}{run.stdout}"


def test_the_commands_on_real_kafka(stack):
    hold(stack.apply(), *named(output(prompt_version="v1"), "a", "b"))
    hold(stack, output(NO_TOTAL, id="c", prompt_version="v2"), recipient="billing")
    hold(stack, output(NO_TOTAL, id="d", prompt_version="v2"))

    def rows(*arguments):
        return [exact(line) for line in stack.command(*arguments).stdout.splitlines()]

    groups = rows("insights", "--by", "prompt-version", "--json")
    assert [(g["prompt_version"], g["endings"]["held"]) for g in groups] == [("v1", 0), ("v2", 2)]
    assert "not rates" in stack.command("insights", "--compare", "v1", "v2").stdout
    for command in (("insights", "--records"), ("review", "list")):
        assert [row["id"] for row in rows(*command, "--recipient", "Billing", "--json")] == ["c"]
    assert [row["id"] for row in rows("dataset", "--id", "b")] == ["b"]
