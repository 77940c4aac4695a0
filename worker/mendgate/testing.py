"""A pytest fixture that runs the real worker on the embedded broker.

Load it with `pytest_plugins = ["mendgate.testing"]`. docs/python.md describes it.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from mendgate.client.client import Client
from mendgate.kafka.embedded import embedded_broker
from mendgate.operations.queues import Queues
from mendgate.settings import Settings, load_settings
from mendgate.waiting import PerProcess
from mendgate.worker.supervisor import Worker

__all__ = ["mendgate_client"]


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "mendgate(**settings): settings for mendgate_client's worker"
    )


@pytest.fixture
def mendgate_client(
    request: pytest.FixtureRequest,
    monkeypatch: pytest.MonkeyPatch,
    tmp_path_factory: pytest.TempPathFactory,
) -> Iterator[Client]:
    """A Client whose failures a real worker decides, on a broker that ends with the test."""
    chosen: dict[str, Any] = {}
    for marker in reversed([*request.node.iter_markers("mendgate")]):
        chosen |= marker.kwargs
    # The project's own settings may name a real cluster, a real model and real tools.
    for name in [name for name in os.environ if name.startswith("MENDGATE_")]:
        monkeypatch.delenv(name)
    no_settings = tmp_path_factory.mktemp("mendgate") / "mendgate.toml"
    no_settings.touch()
    monkeypatch.setenv("MENDGATE_CONFIG", str(no_settings))
    monkeypatch.setenv("MENDGATE_OPERATIONS__INDEX_FOLDER", str(no_settings.parent))
    own_policy = chosen.get("policy")  # Guarded tools need no repairer for their budget.
    with embedded_broker() as address:
        monkeypatch.setenv("MENDGATE_BOOTSTRAP", address)
        settings = _settings(no_settings, chosen)
        with Worker(settings).in_background(), Client() as client:
            client._guard.policy = load_settings(no_settings, policy=own_policy).policy
            client._queues = PerProcess(lambda: Queues(settings))  # With the marker's masks.
            yield client


def _settings(config: Path, chosen: dict[str, Any]) -> Settings:
    if callable(repairer := chosen.get("repairer")):
        chosen["repairer"] = f"{repairer.__module__}:{repairer.__qualname__}"
    if not (repairer or chosen.get("model")):
        # Nothing would take a repair, and the test would wait for it.
        chosen["policy"] = {"budget": 0, "max_budget": 0, **chosen.get("policy", {})}
    fixed = {"kafka": {"group.protocol": "consumer"}, "metrics_port": 0}
    return load_settings(config, **{**chosen, **fixed})
