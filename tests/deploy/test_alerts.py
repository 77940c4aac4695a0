"""The alerts and the scaler's queries, run by promtool on made-up series."""

import re

import pytest
import yaml

from tests.deploy.files import DEPLOY, ROOT, program, rules, run, scaler_queries

ALERTS = {rule["alert"]: rule for rule in rules() if "alert" in rule}
ENDED = 'mendgate_decisions_total{route="repaired", reason="MENDED"}'
DEAD = 'mendgate_decisions_total{route="dead-letter", reason="MALFORMED_RECORD"}'
UNKNOWN = 'mendgate_decisions_total{route="dead-letter", reason="UNKNOWN_SCHEMA"}'
ASKED = 'mendgate_decisions_total{route="repair-retry", reason="TRUNCATED"}'
RETURNS = "mendgate_returns_total"
ANSWERED = 'mendgate_model_requests_total{outcome="answered"}'
FAILED = 'mendgate_model_requests_total{outcome="down"}'
READY = 'mendgate_ready{role="gate"}'
UP = 'up{job="mendgate"}'
CONSOLE = 'up{job="mendgate-console"}'
WEBHOOK = 'mendgate_webhook_failures_total{webhook="billing"}'
EXPIRED = 'mendgate_expired_total{role="gate", topic="repair"}'
REVIEW = 'mendgate_oldest_open_record_age_seconds{queue="human-review"}'


def of(metric, role, instance="a"):
    return f'mendgate_{metric}{{job="mendgate", instance="{instance}", role="{role}"}}'


# A sample a minute for an hour. "_x39 7x20" is a series that begins at 7 after 39 minutes.
HEALTHY = {
    ENDED: "0+100x60",
    ASKED: "0+10x60",
    RETURNS: "0+10x60",
    DEAD: "0+1x60",
    ANSWERED: "0+10x60",
    FAILED: "0+1x60",
    READY: "1x60",
    UP: "1x60",
    CONSOLE: "1x60",
    REVIEW: "0+60x60",
    "mendgate_index_age_seconds": "1x60",
    of("lag", "gate"): "0+5x60",
    of("paused", "gate"): "0x60",
    of("paused", "output-repairer"): "0x60",
    of("aborts_total", "gate"): "0x50 3x9",
}
CASES = {
    "all is well": ({}, []),
    "a tenth goes to dead-letter": ({DEAD: "0+11x60"}, ["DeadLettersRising"]),
    "the first dead letters come at once": ({DEAD: "_x50 900x10"}, ["DeadLettersRising"]),
    "old dead letters": ({DEAD: "900x60"}, []),
    "old dead letters, and a gap in scraping": ({DEAD: "900x10 stale _x30 900x18"}, []),
    "a few dead letters on a quiet day": ({ENDED: "0x60", DEAD: "0x50 3x9"}, []),
    "one unknown schema": ({UNKNOWN: "_x50 1x10"}, ["SchemaChanged"]),
    "nothing ever comes back": ({RETURNS: "0x60"}, ["NobodyConsumesRetries"]),
    "the repairer has gone": ({RETURNS: "0+10x10 100x49"}, ["NobodyConsumesRetries"]),
    "one repair, and no repairer": (
        {ASKED: "_x40 1x20", RETURNS: "0x60"},
        ["NobodyConsumesRetries"],
    ),
    "one repair that waits out its backoff": ({ASKED: "_x40 1x20", RETURNS: "0x45 1x14"}, []),
    "one repair, back before the first scrape": ({ASKED: "_x40 1x20", RETURNS: "_x40 1x20"}, []),
    "a budget of 0": ({ASKED: None, RETURNS: "0x60"}, []),
    "the model is down": (
        {ANSWERED: "9x60", RETURNS: "9x60", of("paused", "output-repairer"): "1x60"},
        ["ModelDown", "WorkerPaused"],
    ),
    "the model has never answered": ({ANSWERED: None}, ["ModelDown"]),
    "the model is idle": ({ANSWERED: "9x60", FAILED: "9x60"}, []),
    "the brake is on": (
        {of("paused", "gate"): "1x60", READY: "0x60", of("lag", "gate"): "0+900x60"},
        ["WorkerPaused"],
    ),
    "a repairer stands still": ({of("ready", "tool-repairer"): "0x60"}, ["RoleNotReady"]),
    "a paused repairer is not ready": (
        {of("ready", "output-repairer"): "0x60", of("paused", "output-repairer"): "1x60"},
        ["WorkerPaused"],
    ),
    "records expired": ({EXPIRED: "0x50 100x9"}, ["RecordsExpired"]),
    "records expired before the first scrape": ({EXPIRED: "_x55 100x4"}, ["RecordsExpired"]),
    "records expired long ago": ({EXPIRED: "100x60"}, []),
    "a short pause": ({of("paused", "gate"): "0x55 1x4"}, []),
    "lag grows": ({of("lag", "gate"): "0+900x60"}, ["LagGrowing"]),
    "a backlog shrinks": ({of("lag", "gate"): "900000-900x60"}, []),
    "repairs wait in a delay": ({of("lag", "delay"): "0+900x60"}, []),
    "batches keep failing": ({of("aborts_total", "gate"): "0+5x60"}, ["BatchesAborted"]),
    "a review has waited": ({REVIEW: "14000+60x60"}, ["ReviewsWaiting"]),
    "a webhook stays down": ({WEBHOOK: "0+1x60"}, ["WebhookFailing"]),
    "a webhook failed for a minute": ({WEBHOOK: "0x45 7x14"}, []),
    "one worker is down": ({UP: "1x50 0x9"}, ["WorkerDown"]),
    "a worker restarts": ({UP: "1x57 0x2"}, []),
    "no worker exists": ({UP: None, READY: None}, ["NoWorkerReady"]),
    "no worker reaches Kafka": ({READY: "1x50 0x9"}, ["NoWorkerReady"]),
    "the console is down": ({CONSOLE: "0x60"}, ["ConsoleDown"]),
    "the console is behind": ({"mendgate_index_age_seconds": "0+60x60"}, ["ConsoleDown"]),
}


def assert_gives(folder, series, query, samples):
    """What the query gives after the hour, as values by labels."""
    expected = [{"labels": labels, "value": value} for labels, value in samples.items()]
    test = {
        "interval": "1m",
        "input_series": [{"series": s, "values": v} for s, v in series.items() if v is not None],
        "promql_expr_test": [{"expr": query, "eval_time": "1h", "exp_samples": expected}],
    }
    suite = {"rule_files": [str(DEPLOY / "prometheus/alerts.yml")], "tests": [test]}
    (folder / "test.yml").write_text(yaml.safe_dump(suite))
    run(program("promtool"), "test", "rules", folder / "test.yml")


@pytest.mark.parametrize("case", CASES)
def test_these_alerts_fire_and_no_others(tmp_path, case):
    changes, firing = CASES[case]
    expected = {f'{{alertname="Mendgate{name}"}}': 1 for name in firing}
    query = 'count by (alertname) (ALERTS{alertstate="firing"})'
    assert_gives(tmp_path, HEALTHY | changes, query, expected)


def test_each_alert_has_a_case():
    assert {f"Mendgate{name}" for _, firing in CASES.values() for name in firing} == ALERTS.keys()


def test_each_alert_links_to_a_heading_of_the_runbook():
    for rule in ALERTS.values():
        page, anchor = rule["annotations"]["runbook_url"].split("#")
        headings = re.findall(r"(?m)^#+ (.*)", (ROOT / page).read_text())
        assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_promtool_accepts_the_configuration():
    run(program("promtool"), "check", "config", DEPLOY / "prometheus/prometheus.yml")


@pytest.mark.parametrize(
    ("trigger", "workers", "counted"),
    [
        ("gate", [("gate", "a", 700, 0), ("gate", "b", 50, 0), ("delay", "a", 9000, 0)], 750),
        ("gate", [("gate", "a", 700, 1), ("gate", "b", 50, 0)], 50),
        ("gate", [("gate", "a", 700, 1), ("gate", "b", 50, 1)], 0),
        ("gate", [("gate", "a", 700, 0), ("judge", "a", 50, 1)], 700),
        ("calls", [("output-repairer", "a", 700, 0), ("tool-repairer", "a", 50, 0)], 700),
        ("calls", [("output-repairer", "a", 700, 1), ("tool-repairer", "a", 50, 0)], 50),
        ("calls", [("judge", "a", 700, 1), ("gate", "a", 50, 0)], 0),
    ],
)
def test_the_scaler_counts_no_lag_of_a_paused_role(tmp_path, trigger, workers, counted):
    series = {}
    for role, instance, lag, paused in workers:
        series |= {of("lag", role, instance): f"{lag}x60"}
        series |= {of("paused", role, instance): f"{paused}x60"}
    assert_gives(tmp_path, series, scaler_queries()[trigger], {"{}": counted})
