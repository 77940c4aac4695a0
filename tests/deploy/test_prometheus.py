"""A real Prometheus, with the shipped configuration, scraping a real worker and console."""

import json
import re
import subprocess
from contextlib import contextmanager

import httpx
import pytest
import yaml

from tests.deploy.files import DEPLOY, documents, program, rules, scaler_queries
from tests.support.commands import eventually
from tests.support.records import BAD_ENUM, NO_TOTAL, call, output
from tools.broker.node import free_port

_NAME = re.compile(r"\b(?:mendgate[_:][\w:]+|process_\w+|up\b)")
_SELECTOR = re.compile(rf"({_NAME.pattern})(?:{{(.*?)}})?")


def dashboard_queries():
    panels = json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]
    targets = [target for panel in panels for target in panel.get("targets", ())]
    return {re.sub(r"\$__\w+", "1m", t["expr"]): t["legendFormat"] for t in targets}


@contextmanager
def prometheus(folder, ports):
    """A function that runs a query. Only the addresses and the intervals differ from Compose's."""
    (config,) = documents("prometheus/prometheus.yml")
    config["global"] = {"scrape_interval": "250ms", "evaluation_interval": "250ms"}
    config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
    for job in config["scrape_configs"]:
        job["static_configs"] = [{"targets": [f"127.0.0.1:{ports[job['job_name']]}"]}]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"
    command = [program("prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=tsdb"]

    def query(expression):
        try:
            reply = client.post("/api/v1/query", data={"query": expression})
        except httpx.TransportError:
            return []
        assert reply.status_code in (200, 503), f"{expression}: {reply.text}"
        return reply.json()["data"]["result"] if reply.status_code == 200 else []

    command += [f"--web.listen-address={address}", "--log.level=warn"]
    with (
        httpx.Client(base_url=f"http://{address}", trust_env=False) as client,
        subprocess.Popen(command, cwd=folder) as server,
    ):
        try:
            yield query
        finally:
            server.kill()


@pytest.mark.slow
def test_every_query_reads_series_that_a_real_worker_and_console_serve(stack, model, tmp_path):
    model.says({"currency": "EUR"})
    # Nothing is held for this webhook's recipient, so it is never called.
    hook = 'policy.tools.other.recipient = "a"\n'
    hook += 'webhooks.a = {url = "http://127.0.0.1:1", format = "slack"}'
    stack.apply(1).configure(f"{hook}\n[brake]\nshare = 0.5\nwindow = 10")
    worker, port = stack.worker(env=model.env), free_port()
    index = {"MENDGATE_OPERATIONS__INDEX_FOLDER": str(tmp_path / "index")}
    stack.spawn("console", "--port", port, env=index)
    unknown = output(schema_ref="unknown")
    stack.produce(output(), output(BAD_ENUM), output(NO_TOTAL), unknown, call(status=429))

    with prometheus(tmp_path, {"mendgate": worker.port, "mendgate-console": port}) as query:
        scaler, panels = scaler_queries(), dashboard_queries()
        expressions = [*(rule["expr"] for rule in rules()), *scaler.values(), *panels]
        selectors = {found for text in expressions for found in _SELECTOR.findall(text)}
        assert len(selectors) > 30
        for name, matchers in selectors:
            # Nothing here makes the model fail, so no series has those outcomes.
            selector = f"{name}{{{re.sub(r'outcome=~.*', 'outcome=~`.+`', matchers)}}}"
            eventually(lambda: query(selector), 40)  # noqa: B023
        for expression, legend in panels.items():
            for series in eventually(lambda: query(expression), 20):  # noqa: B023
                assert set(re.findall(r"{{(\w+)}}", legend)) <= series["metric"].keys(), expression

        # No tool repairer runs, but the model's answer came back.
        eventually(lambda: query('ALERTS{alertname="MendgateSchemaChanged"}'))
        false_alarms = 'ALERTS{alertname=~"Mendgate(NobodyConsumesRetries|.*Down|No.*Ready)"}'
        eventually(lambda: not query(false_alarms), 20)  # One is pending until the answer is back.

        stack.produce(*[unknown] * 500)
        eventually(lambda: query('ALERTS{alertname="MendgateWorkerPaused"}'))
        eventually(lambda: query('mendgate_lag{role="gate"} > 400'))
        # A scrape that takes longer than the interval fails, and leaves no series until the next.
        assert [series["value"][1] for series in eventually(lambda: query(scaler["gate"]))] == ["0"]
