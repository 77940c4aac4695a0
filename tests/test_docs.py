"""Each setting, header, topic and metric has its own row in the docs, and no row is left over."""

import re
from pathlib import Path
from typing import get_args

import pytest
from pydantic import BaseModel

from mendgate.gate.evidence.rows import ROWS
from mendgate.gate.outputs.rules import RULES as OUTPUT_RULES
from mendgate.gate.policy import Policy, PolicyTerms
from mendgate.gate.tools.rules import RULES as TOOL_RULES
from mendgate.records import headers
from mendgate.records.topology import TOPICS
from mendgate.settings import Settings
from mendgate.worker.metrics import Metrics

ROOT = Path(__file__).parents[1]
# For each table of the settings file: the page that lists its keys, and the headings there.
SETTINGS = {
    "": ("settings.md", "The worker", "Repairers and the judge", "Tables"),
    "topics": ("settings.md", "`[topics]`"),
    "brake": ("settings.md", "`[brake]`"),
    "operations": ("settings.md", "`[operations]`"),
    "console": ("console.md", "Settings"),
    "webhooks": ("webhooks.md", "Settings"),
    "policy": ("gates.md", "The policy"),
    "policy.bare": ("bare-payloads.md",),
}


def page(name):
    return (ROOT / "docs" / name).read_text()


def listed(name, *headings, columns=("Key", "Setting", "Table")):
    """The names in backticks in a first column with one of these titles, under these headings."""
    sections = re.split(r"(?m)^##+ ", page(name))
    text = "".join(s for s in sections if not headings or s.partition("\n")[0] in headings)
    tables = re.findall(rf"(?m)^\| (?:{'|'.join(columns)}) \|.*\n((?:\|.*\n)+)", text)
    cells = [row.split("|")[1] for table in tables for row in table.splitlines()]
    return {name.strip("[]") for cell in cells for name in re.findall("`(.+?)`", cell)}


def settings_tables(model=Settings, table=""):
    yield table, set(model.model_fields)
    for name, field in model.model_fields.items():
        for inner in (field.annotation, *get_args(field.annotation)):
            # A schema's or a tool's own terms have the keys of [policy].
            repeats = model is Policy and inner is PolicyTerms
            if isinstance(inner, type) and issubclass(inner, BaseModel) and not repeats:
                yield from settings_tables(inner, f"{table}.{name}".lstrip("."))


@pytest.mark.parametrize("table", dict(settings_tables()))
def test_settings(table):
    assert listed(*SETTINGS[table]) == dict(settings_tables())[table]


def test_headers():
    names = {value for name, value in vars(headers).items() if name.isupper() and name[0] != "_"}
    assert listed("records.md", columns=["Header"]) == names


def test_topics():
    assert listed("records.md", "Topics", columns=["Topic"]) == {topic.name for topic in TOPICS}


def test_the_workers_metrics():
    own = [metric for metric in Metrics().registry.collect() if metric.name.startswith("mendgate_")]
    names = {metric.name + "_total" * (metric.type == "counter") for metric in own}
    assert listed("monitoring.md", columns=["Metric"]) == names


def test_the_consoles_metrics():
    """They need an index to be collected, so their names come from the source."""
    source = "".join(file.read_text() for file in (ROOT / "worker/mendgate/console").rglob("*.py"))
    names = set(re.findall(r'MetricFamily\(\s*"(\w+)"', source))
    assert names
    assert {name.partition("{")[0] for name in listed("console.md", columns=["Metric"])} == names


@pytest.mark.parametrize("rules", [OUTPUT_RULES, TOOL_RULES], ids=["outputs", "tool calls"])
def test_each_gates_rules(rules):
    rows = "\n".join(f"| {rule.name} | {rule.when} | {rule.gives} |" for rule in rules)
    assert rows in page("gates.md")


def test_the_rows_of_evidence():
    rows = (f"| `{row.name}` | {row.when} | {row.score or 'Held'} |" for row in ROWS)
    assert "\n".join(rows) in page("evidence.md")
