"""Write the files under deploy/ that follow from others. `make generate` runs this."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import yaml

from mendgate.errors import MendgateError
from mendgate.settings import load_settings
from tools.generate.deploy.kafka_resources import kafka_topics, kafka_users
from tools.generate.deploy.panels import dashboard

DEPLOY = Path(__file__).parents[3] / "deploy"


def prometheus_rule(runbook: str) -> dict[str, Any]:
    rules = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())
    for group in rules["groups"]:
        for notes in (rule["annotations"] for rule in group["rules"] if "alert" in rule):
            notes["runbook_url"] = f"{runbook}#{notes['runbook_url'].partition('#')[2]}"
    head = {"apiVersion": "monitoring.coreos.com/v1", "kind": "PrometheusRule"}
    return {**head, "metadata": {"name": "mendgate"}, "spec": rules}


class _Readable(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def as_yaml(source: str, resources: list[dict[str, Any]]) -> str:
    style: dict[str, Any] = {"default_flow_style": None, "sort_keys": False, "width": 120}
    text = yaml.dump_all(resources, Dumper=_Readable, **style)
    return f"# Generated from {source} by `make generate`. Do not edit.\n{text}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.generate.deploy", description=__doc__)
    add = parser.add_argument
    add("--config", type=Path, default=DEPLOY / "kubernetes/mendgate.toml", help="the settings")
    add("--runbook", default="docs/runbook.md", help="the address that alerts link to")
    add("--out", type=Path, default=DEPLOY, help="the folder to write to")
    options = parser.parse_args()

    settings = load_settings(options.config)
    topology = json.loads((DEPLOY.parent / "topics/topology.json").read_text())
    source = "topics/topology.json and the settings"
    rule = prometheus_rule(options.runbook)
    files = {
        "strimzi/topics.yaml": as_yaml(source, kafka_topics(topology, settings)),
        "strimzi/users.yaml": as_yaml(source, kafka_users(topology, settings)),
        "kubernetes/alerts.yaml": as_yaml("deploy/prometheus/alerts.yml", [rule]),
        "grafana/dashboard.json": json.dumps(dashboard(), indent=2) + "\n",
    }
    for name, text in files.items():
        (options.out / name).parent.mkdir(parents=True, exist_ok=True)
        (options.out / name).write_text(text)


if __name__ == "__main__":
    try:
        main()
    except MendgateError as error:
        sys.exit(str(error))
