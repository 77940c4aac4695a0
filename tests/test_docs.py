"""The docs list each setting, header, topic and metric, and their links and examples work."""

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
from mendgate.settings import Settings, load_settings
from mendgate.worker.metrics import Metrics

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
# A table of the settings file is listed under its own name in docs/settings.md, but for these.
HEADINGS = {"": ["The worker", "Repairers and the judge"], "policy.bare": ["Bare topics"]}


def page(name):
    return (ROOT / "docs" / name).read_text()


def listed(name, *headings, columns=("Key",)):
    """The names in backticks in a first column with one of these titles, under these headings."""
    sections = re.split(r"(?m)^##+ ", page(name))
    text = "".join(s for s in sections if not headings or s.partition("\n")[0] in headings)
    tables = re.findall(rf"(?m)^\| (?:{'|'.join(columns)}) \|.*\n((?:\|.*\n)+)", text)
    cells = [row.split("|")[1] for table in tables for row in table.splitlines()]
    names = [name for cell in cells for name in re.findall("`(.+?)`", cell)]
    return {name.strip("[]").partition("{")[0] for name in names}  # Without a metric's labels.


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
    headings = HEADINGS.get(table, [f"`[{table}]`"])
    assert listed("settings.md", *headings) == dict(settings_tables())[table]


def test_headers():
    names = {value for name, value in vars(headers).items() if name.isupper() and name[0] != "_"}
    assert listed("wire-format.md", columns=["Header"]) == names


def test_topics():
    assert listed("wire-format.md", "Topics", columns=["Topic"]) == {topic.name for topic in TOPICS}


def test_the_workers_metrics():
    own = [metric for metric in Metrics().registry.collect() if metric.name.startswith("mendgate_")]
    names = {metric.name + "_total" * (metric.type == "counter") for metric in own}
    assert listed("worker.md", "Metrics", columns=["Metric"]) == names


def test_the_consoles_metrics():
    """They need an index to be collected, so their names come from the source."""
    source = "".join(file.read_text() for file in (ROOT / "worker/mendgate/console").rglob("*.py"))
    names = set(re.findall(r'MetricFamily\(\s*"(\w+)"', source))
    assert names
    assert listed("worker.md", "The console's metrics", columns=["Metric"]) == names


@pytest.mark.parametrize("rules", [OUTPUT_RULES, TOOL_RULES], ids=["outputs", "tool calls"])
def test_each_gates_rules(rules):
    rows = "\n".join(f"| {rule.name} | {rule.when} | {rule.gives} |" for rule in rules)
    assert rows in page("decisions.md")


def test_the_rows_of_evidence():
    rows = (f"| `{row.name}` | {row.when} | {row.score or 'Held'} |" for row in ROWS)
    assert "\n".join(rows) in page("decisions.md")


def prose(file):
    return re.sub(r"(?s)```.*?```", "", file.read_text())


def leads_somewhere(link, start):
    """Whether the file exists, and has a heading with that anchor as GitHub spells it."""
    path, _, anchor = link.partition("#")
    target = start.parent / path if path else start
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall(r"(?m)^#+ (.+)", prose(target))
    return anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


@pytest.mark.parametrize("file", PAGES, ids=lambda file: file.name)
def test_relative_links(file):
    links = re.findall(r"\]\((?!https?:)(.+?)\)", prose(file))
    assert [link for link in links if not leads_somewhere(link, file)] == []


def test_pages_that_the_source_names():
    files = [ROOT / "Makefile", ROOT / ".importlinter", ROOT / "pyproject.toml"]
    for folder in (".ci", "deploy", "examples", "schemas", "tools", "topics", "worker/mendgate"):
        found = (ROOT / folder).rglob("*")
        files += [f for f in found if "__pycache__" not in f.parts and f.is_file()]
    named = {
        (file, link.decode())
        for file in files
        for link in re.findall(rb"docs/[\w-]+\.md(?:#[\w-]+)?", file.read_bytes())
    }
    assert named
    assert [pair for pair in named if not leads_somewhere(pair[1], ROOT / "README.md")] == []


def test_the_readme_lists_every_page():
    assert [file.name for file in PAGES[1:] if f"{file.name})" not in prose(PAGES[0])] == []


def examples_of_settings():
    for file in PAGES:
        for number, text in enumerate(re.findall(r"(?s)```toml\n(.*?)```", file.read_text()), 1):
            yield pytest.param(text, id=f"{file.name}-{number}")


@pytest.mark.parametrize("example", [*examples_of_settings()])
def test_each_example_of_settings_loads(example, tmp_path, monkeypatch):
    for name in re.findall(r"# and (MENDGATE_\w+)", example):
        monkeypatch.setenv(name, "https://serves-as-a-url-or-a-secret.example.com")
    (config := tmp_path / "mendgate.toml").write_text(example)
    assert load_settings(config).model_fields_set
