"""The commands that need no real broker."""

import json
import socket

import pytest

from mendgate.kafka import cluster
from mendgate.records.names import Route
from tests.support.commands import json_lines, mendgate
from tests.support.records import BAD_ENUM, MENDABLE, VALUE, call, output

HOSTILE = "\x1b[2J[bold]x\u202e"


def lines(*failures):
    return "\n".join(f if isinstance(f, str) else json.dumps(f) for f in failures)


def test_check_prints_a_result_for_each_line_in_order():
    stdin = lines(output(), "junk", output(BAD_ENUM, headers={"mendgate-budget": 0}))
    results = json_lines(mendgate("check", "-", "--json", stdin=stdin))
    assert [(r["id"], r["route"]) for r in results] == [
        ("stdin:1", "repaired"),
        ("stdin:2", "dead-letter"),
        ("stdin:3", "human-review"),
    ]
    assert results[0]["value"] == VALUE


@pytest.mark.parametrize("flags", [(), ("--explain",)])
def test_users_text_stays_text_in_the_terminal(flags):
    stdin = lines(output(HOSTILE + MENDABLE, id=HOSTILE), call(error_message=HOSTILE))
    shown = mendgate("check", "-", *flags, stdin=stdin).stdout
    assert r"\x1b[2J[bold]x\u202e" in shown
    assert not {"\x1b", "\u202e"} & set(shown)


def test_explain_shows_the_rule_and_each_edit_in_colour():
    stdin = lines(output(MENDABLE.replace("EUR", "eur")))
    plain = mendgate("check", "-", "--explain", stdin=stdin).stdout
    assert all(part in plain for part in ("rule b", "at /currency", '- "eur"', '+ "EUR"'))
    coloured = mendgate(
        "check", "-", "--explain", stdin=stdin, env={"FORCE_COLOR": "1", "TERM": "xterm"}
    )
    assert "\x1b[31m- " in coloured.stdout
    assert "\x1b[32m+ " in coloured.stdout


def test_the_demo_reaches_every_route_and_says_that_nothing_is_kept():
    own = {"MENDGATE_SCHEMA_MODELS__INVOICE": "billing:Invoice"}  # The demo has its own invoice.
    shown = mendgate("demo", env=own).stdout
    assert "keeps nothing" in shown
    assert all(f" {route} " in shown for route in Route)
    assert "scripted repairer" in shown
    assert "cut-off-then-retried → repaired" in shown
    assert "human-review SEMANTIC_DRIFT" in shown
    assert "human-review RETRY_BUDGET_EXHAUSTED" in shown


@pytest.mark.slow
def test_the_demo_takes_a_file_larger_than_the_embedded_broker_keeps(tmp_path):
    file = tmp_path / "mes échecs.jsonl"
    file.write_text(lines(*(output(id=str(n), meta=str(7**n)[:999] * 30) for n in range(1200))))
    results = json_lines(mendgate("demo", file, "--json"))
    assert [result["id"] for result in results] == [str(n) for n in range(1200)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("check", "no such.jsonl"), 'Cannot read "no such.jsonl"'),
        (("run", "--delivery", "twice"), "'exactly-once' or 'at-least-once'"),
        (("run", "--config", "none.toml"), "Cannot read the settings file"),
        (("run", "-X", "sasl.usrname=a"), 'Did you mean "sasl.username"?'),
    ],
)
def test_a_mistake_is_one_message(arguments, message, capfd):
    (line,) = mendgate(*arguments, status=1).stderr.splitlines()
    assert message in line
    assert capfd.readouterr().err == "", "librdkafka wrote too"


def test_an_unreachable_broker_is_one_message(monkeypatch, capfd):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        (line,) = mendgate("run", "--bootstrap", address, status=1).stderr.splitlines()
    assert line.startswith(f"Cannot reach Kafka at {address}")
    assert "Connection refused" in line
    assert capfd.readouterr().err == "", "librdkafka wrote too"
