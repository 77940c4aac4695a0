"""What exists both as code and as a file must agree."""

import ast
from pathlib import Path

import pytest

from mendgate.gate.outputs.rules import RULES as OUTPUT_RULES
from mendgate.gate.tools.rules import RULES as TOOL_RULES
from mendgate.records import headers
from mendgate.records.topology import TOPICS
from mendgate.settings import Settings
from mendgate.settings.loading import setting_names
from mendgate.worker.metrics import Metrics
from tools.generate.contract import generated_files

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "worker" / "mendgate"
DOCS = "\n".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
CORE = ("errors", "values", "schema", "mending", "records", "topology", "gate")
IMPURE = {"confluent_kafka", "httpx", "socket", "random", "time", "os", "structlog", "rich"}


@pytest.mark.parametrize(("name", "content"), generated_files().items(), ids=generated_files())
def test_generated_files_are_current(name, content):
    assert (ROOT / name).read_bytes() == content, "run: make generate"


@pytest.mark.parametrize("rules", [OUTPUT_RULES, TOOL_RULES], ids=["outputs", "tool calls"])
def test_the_docs_show_each_gate_as_it_is(rules):
    assert "\n".join(f"| {rule.name} | {rule.when} | {rule.gives} |" for rule in rules) in DOCS


def test_the_docs_name_every_setting_header_topic_and_metric():
    names = [key[-1] for key in setting_names(Settings, (), [])]
    names += [value for name, value in vars(headers).items() if name.isupper() and name[0] != "_"]
    names += [topic.name for topic in TOPICS]
    names += [m.name for m in Metrics().registry.collect() if m.name.startswith("mendgate_")]
    assert [name for name in names if name not in DOCS] == []


@pytest.mark.parametrize("layer", CORE)
def test_the_core_is_pure_and_its_imports_point_one_way(layer):
    files = [*(PACKAGE / layer).rglob("*.py"), *PACKAGE.glob(f"{layer}.py")]
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_text()))]
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [
        alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names
    ]
    own = {module.split(".")[1] for module in modules if module.startswith("mendgate.")}

    assert files
    assert own <= set(CORE[: CORE.index(layer) + 1])
    assert not IMPURE & {module.split(".")[0] for module in modules}
