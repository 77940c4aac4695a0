"""Compose and Kubernetes, as their own tools read them, against what mendgate accepts."""

import json
import tomllib

import pytest
import typer.main
import yaml

from mendgate import __version__
from mendgate.cli import app
from mendgate.settings import load_settings
from tests.deploy.files import DEPLOY, ROOT, documents, program, run

TOKEN = "a-token-that-is-long-enough"


@pytest.fixture(scope="module")
def services():
    command = [program("docker-compose"), "-f", DEPLOY / "compose.yaml", "config"]
    secrets = {"CONSOLE_TOKEN": TOKEN, "SIGNING_KEY": "a-key"}
    return json.loads(run(*command, "--format", "json", env=secrets))["services"]


@pytest.fixture(scope="module")
def cluster():
    """Every resource of both kustomizations, by kind and name."""
    built = [run(program("kubectl"), "kustomize", DEPLOY / f) for f in ("kubernetes", "strimzi")]
    found = [resource for text in built for resource in yaml.safe_load_all(text)]
    assert len({resource["metadata"]["namespace"] for resource in found}) == 1
    return {(resource["kind"], resource["metadata"]["name"]): resource for resource in found}


def accepted(monkeypatch, arguments, variables):
    """The settings that a container would have. Raises if mendgate would refuse to start."""
    command, arguments = typer.main.get_command(app), list(arguments)
    while hasattr(command, "commands"):
        _, command, arguments = command.resolve_command(typer.Context(command), arguments)
    command.make_context("mendgate", arguments)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    return load_settings()


@pytest.mark.parametrize("name", ["topics", "worker", "console"])
def test_each_compose_service_has_flags_and_settings_that_exist(services, monkeypatch, name):
    settings = accepted(monkeypatch, services[name]["command"], services[name]["environment"])
    listeners = services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    assert f"INSIDE://{settings.bootstrap}," in listeners
    assert settings.console.authenticates == (name == "console")
    assert settings.policy.signing_key == "a-key"
    assert services[name]["init"]
    assert services[name]["image"] == f"mendgate:{__version__}"
    assert services[name]["pull_policy"] == ("build" if "build" in services[name] else "never")


def test_compose_mounts_what_exists_and_publishes_on_loopback_only(services):
    assert services.keys() == {"kafka", "topics", "worker", "console", "prometheus", "grafana"}
    for service in services.values():
        assert {port["host_ip"] for port in service.get("ports", ())} <= {"127.0.0.1"}
        for mount in service.get("volumes", ()):
            assert mount["type"] == "volume" or (ROOT / mount["source"]).exists()


@pytest.mark.parametrize("name", [("StatefulSet", "mendgate"), ("Deployment", "mendgate-console")])
def test_each_pod_has_settings_a_user_and_probes_that_exist(cluster, monkeypatch, name):
    template = cluster[name]["spec"]["template"]
    (container,) = template["spec"]["containers"]
    variables = {entry["name"]: entry.get("value", "from-a-source") for entry in container["env"]}
    variables |= {s["prefix"] + "ALICE": TOKEN for s in container["envFrom"] if "prefix" in s}
    variables["MENDGATE_CONFIG"] = str(DEPLOY / "kubernetes/mendgate.toml")
    settings = accepted(monkeypatch, container["args"], variables)

    assert template["spec"]["shareProcessNamespace"]
    assert container["image"] == f"mendgate:{__version__}"
    user = settings.kafka["sasl.username"].get_secret_value()
    assert ("KafkaUser", user) in cluster
    assert {"secretKeyRef": {"name": user, "key": "password"}} in [
        entry.get("valueFrom") for entry in container["env"]
    ]
    key = {"secretKeyRef": {"name": "mendgate-signing-key", "key": "key"}}
    assert {"name": "MENDGATE_SIGNING_KEY", "valueFrom": key} in container["env"]
    (port,) = container["ports"]
    is_worker = container["name"] == "worker"
    assert port["containerPort"] == (settings.metrics_port if is_worker else settings.console.port)
    assert settings.console.authenticates != is_worker
    for probe, path in (
        ("startup", "/healthz"),
        ("liveness", "/healthz"),
        ("readiness", "/readyz"),
    ):
        assert container[f"{probe}Probe"]["httpGet"] == {"path": path, "port": port["name"]}
    monitor = cluster["PodMonitor", "mendgate"]["spec"]
    assert port["name"] in [endpoint["port"] for endpoint in monitor["podMetricsEndpoints"]]
    jobs = [job["job_name"] for job in documents("prometheus/prometheus.yml")[0]["scrape_configs"]]
    assert template["metadata"]["labels"][monitor["jobLabel"]] in jobs


def test_a_worker_keeps_its_transactional_id_and_has_time_to_stop(cluster):
    pod = cluster["StatefulSet", "mendgate"]["spec"]["template"]["spec"]
    pod_name = {"fieldRef": {"fieldPath": "metadata.name"}}
    assert {"name": "MENDGATE_INSTANCE", "valueFrom": pod_name} in pod["containers"][0]["env"]
    assert pod["terminationGracePeriodSeconds"] > 25


def test_the_scaler_and_the_disruption_budget_point_at_the_workers(cluster):
    scaler = cluster["ScaledObject", "mendgate"]["spec"]
    workers = cluster[scaler["scaleTargetRef"]["kind"], scaler["scaleTargetRef"]["name"]]["spec"]
    settings = tomllib.loads((DEPLOY / "kubernetes/mendgate.toml").read_text())
    assert "replicas" not in workers
    assert 1 < scaler["minReplicaCount"] <= scaler["maxReplicaCount"]
    assert scaler["maxReplicaCount"] <= settings["topics"]["partitions"]
    assert cluster["PodDisruptionBudget", "mendgate"]["spec"]["selector"] == workers["selector"]
