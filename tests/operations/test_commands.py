"""The operator's commands, as they are typed."""

import csv
import json
import os
import shlex
import subprocess
import sys
from decimal import Decimal

import pytest

from tests.operations.samples import (
    CARD,
    DRIFTED,
    INCOMPLETE,
    MASKING,
    PRIVATE,
    SPENT,
    TIMED_OUT,
    UNKNOWN,
    hold,
    named,
)
from tests.support.commands import MENDGATE, json_lines
from tests.support.records import BAD_ENUM, GOOD, INVOICE, VALUE, output


def test_stats_reads_many_records_as_a_few_problems(stack):
    junk = [b"{" * number for number in range(1, 8)]
    hold(
        stack.apply(), *[UNKNOWN] * 30, *[SPENT] * 20, *[b"\xff".rjust(n) for n in range(9)], *junk
    )

    causes = json_lines(stack.command("dlq", "stats", "--json", "--since", "1h"))

    assert [(c["reason"], c["count"]) for c in causes[:3]] == [
        ("UNKNOWN_SCHEMA", 30),
        ("RETRY_BUDGET_EXHAUSTED", 20),
        ("MALFORMED_RECORD", 9),
    ]
    assert causes[1]["cause"] == "at /currency"
    assert "66 open records on dead-letter" in stack.command("dlq", "stats").stdout


def test_a_list_loads_neither_the_gate_nor_mending(stack):
    hold(stack.apply(), SPENT)
    command = [*MENDGATE, "dlq", "list"]
    env = os.environ | stack.env | {"XDG_CACHE_HOME": str(stack.folder), "PYTHONVERBOSE": "1"}

    done = subprocess.run(command, env=env, cwd=stack.folder, capture_output=True, text=True)

    assert "1 of 1." in done.stdout and "mendgate.operations.index" in done.stderr
    for unwanted in ("mendgate.gate.decide", "mendgate.gate.outputs", "mendgate.mending.pipeline"):
        assert unwanted not in done.stderr


def test_a_key_is_matched_whole_by_every_command_that_filters(stack):
    hold(stack.apply(), *named(UNKNOWN, "a", "b"), key="cust-é".encode())
    hold(stack, *named(UNKNOWN, "c"), key="cust-é2".encode())
    hold(stack, *named(UNKNOWN, "d"))

    for command in (("dlq", "list"), ("insights", "--records"), ("replay",)):
        found = json_lines(stack.command(*command, "--key", "cust-é", "--json"))
        assert sorted(one["id"] for one in found) == ["a", "b"]
    (group,) = json_lines(stack.command("insights", "--key", "cust-é2", "--json"))
    assert group["failures"] == 1


def test_a_bulk_change_shows_what_it_covers_and_asks(stack):
    hold(stack.apply(), *named(UNKNOWN, *"abc"), SPENT)
    discard = ("dlq", "discard", "--reason", "unknown-schema", "--limit", 2, "--by", "ada")

    unasked = stack.command(*discard, status=1)
    assert "UNKNOWN_SCHEMA" in unasked.stderr
    assert "Discard 2 records as ada?" in unasked.stderr
    assert "add --yes" in unasked.stderr
    assert "--id is empty" in stack.command("dlq", "discard", "--yes", "--id", "", status=1).stderr
    assert stack.read("repair-state") == []

    stack.command(*discard, "--note", "test data", stdin="y\n")
    resolutions = [record.json for record in stack.read("repair-state")]
    assert [(r["id"], r["by"], r["note"]) for r in resolutions] == [
        ("a", "ada", "test data"),
        ("b", "ada", "test data"),
    ]
    assert stack.read("repair") == []
    assert "already discarded by ada" in stack.command("dlq", "redrive", "a", status=1).stderr
    assert "Deleted 2 resolved records" in stack.command("dlq", "purge", "--yes").stdout


def test_a_dry_run_tells_where_each_would_go_today_and_changes_nothing(stack):
    capped = {**UNKNOWN, "id": "capped", "history": [{"restart": {"by": "bo"}}] * 5}
    hold(stack.apply(), *named(UNKNOWN, "fixed"), output(schema_ref="other", id="not"), capped)
    (stack.folder / "invoice.json").write_text(json.dumps(INVOICE))

    lines = json_lines(stack.command("dlq", "redrive", "--dry-run", "--schemas", ".", "--json"))

    assert [(line["id"], line["status"], line["sent_to"]) for line in lines] == [
        ("fixed", "foreseen", "repaired"),
        ("not", "foreseen", "dead-letter"),
        ("capped", "refused", None),
    ]
    assert stack.read("repair", "repair-state") == []


def test_a_record_is_corrected_in_a_file_as_an_editor_saves_it(stack):
    hold(stack.apply(), {"id": "a", "output": GOOD, "schema_ref": "invoce"})
    shown = stack.command("dlq", "show", "a", "--editable").stdout
    saved = "\ufeff" + shown.replace("invoce", "invoice").replace("\n", "\r\n")
    (stack.folder / "mon dossier é.json").write_bytes(saved.encode())

    stack.command("dlq", "redrive", "a", "--edited", "mon dossier é.json")

    (back,) = stack.read("repair")
    assert (back.json["schema_ref"], back.json["output"]) == ("invoice", GOOD)


@pytest.mark.slow
def test_a_reviewer_settles_records_with_no_worker_running(stack):
    hold(stack.apply(), *named(DRIFTED, "a", "twice", "twice"), *named(INCOMPLETE, "b", "c"))
    hold(stack, *named(TIMED_OUT, "d"))
    typist = (
        "import sys; f = sys.argv[1]; t = open(f).read(); open(f, 'w').write(t.replace(%r, '7'))"
    )
    editor = {"VISUAL": shlex.join([sys.executable, "-c", typist % '"<fill in>"'])}

    assert "changed /total from 418.65 to 481.65" in stack.command("review", "show", "a").stdout
    stack.command("review", "approve", "a")
    assert "/total" in stack.command("review", "edit", "b", "--set", "total=x", status=1).stderr
    stack.command("review", "edit", "b", "--set", "/total=418.65")
    stack.command("review", "edit", "c", env=editor)
    stack.command("review", "edit", "d", "--result", "--file", "-", stdin='{"paid": true}')
    assert "human-review-0-2" in stack.command("review", "reject", "twice", status=1).stderr
    stack.command("review", "reject", "human-review-0-2")

    assert {r.json["id"]: r.json["value"] for r in stack.read("repaired")} == {
        "a": {**VALUE, "total": Decimal("481.65")},
        "b": VALUE,
        "c": {**VALUE, "total": 7},
        "d": {"paid": True},
    }
    (left,) = json_lines(stack.command("review", "list", "--json"))
    assert left["position"] == "human-review-0-1"


def test_a_models_text_stays_text_in_a_terminal_and_a_spreadsheet(stack):
    hostile = '=HYPERLINK("x")\x1b[2J\x9b[red]\u202e'
    hold(stack.apply(), output(hostile, schema_ref=hostile, id=hostile))

    for command in (["dlq", "list"], ["dlq", "show", "dead-letter-0-0"], ["trace", hostile]):
        shown = stack.command(*command).stdout
        assert "[red]" in shown
        assert not {"\x1b", "\x9b", "\u202e"} & set(shown)
    stack.command("dlq", "export", "-o", "out.csv")
    with (stack.folder / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert row["id"].startswith("'=") and row["content"].startswith("'=")
    (whole,) = json_lines(stack.command("dlq", "export"))
    assert whole["failure"]["output"] == hostile


@pytest.mark.slow
def test_exports_and_traces_are_masked_and_what_is_published_is_not(stack):
    hold(stack.apply(), *named(PRIVATE, "p"))
    stack.configure(MASKING)
    stack.command("review", "edit", "p", "--set", "total=5", "--note", f"card {CARD} is fine")

    for command in ("review export --all", "review export --all --csv", "trace p --json"):
        shown = stack.command(*command.split()).stdout
        assert "[masked]" in shown or "[withheld]" in shown
        assert CARD not in shown and CARD.replace(" ", "-") not in shown
    assert stack.read("repaired")[0].json["value"]["payer"] == {"card_number": CARD}


@pytest.mark.slow
def test_a_trace_tells_the_story_even_where_the_audit_holds_no_payload(stack):
    stack.configure("[policy.schemas.secret]\npayload_in_audit = false")
    stack.apply().produce(output(schema_ref="secret", id="a"), output(id="b"))
    stack.drain()
    stack.command("dlq", "redrive", "a", "--by", "ada", "--note", "again")
    stack.drain()

    entries = json_lines(stack.command("trace", "a", "--json"))
    assert [(e["rule"], e["failure"]) for e in entries] == [
        *(("a", None), ("person", None), ("a", None))
    ]
    told = stack.command("trace", "a").stdout
    assert "redriven by ada → repair" in told
    assert ": open." in told
    assert "No decision" in stack.command("trace", "nobody", status=1).stderr


@pytest.mark.slow
def test_replay_shows_what_another_policy_would_change_and_publishes_nothing(stack):
    retried = output(BAD_ENUM, id="retried")
    hold(stack.apply(), retried, output(id="mended"), DRIFTED, SPENT, TIMED_OUT, b"junk", {"a": 1})
    hold(stack, output(id="private"), payload_in_audit=False)
    stack.command("dlq", "discard", "--yes")
    (stack.folder / "new.toml").write_text("[policy]\nbudget = 0")
    before = len(stack.read("repair-audit", "repair", "repaired"))

    lines = json_lines(stack.command("replay", "--config", "new.toml", "--json"))

    assert [(x["id"], x["was"]["route"], x["now"]["route"]) for x in lines if x["changed"]] == [
        ("retried", "repair-retry", "human-review")
    ]
    assert [line["id"] for line in lines if line["now"] is None] == ["private"]
    assert "0 of 7 decisions would change route" in stack.command("replay").stdout
    assert len(stack.read("repair-audit", "repair", "repaired")) == before
