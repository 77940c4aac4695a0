"""deploy/Dockerfile, built, and run as deploy/kubernetes would run it beside deploy/strimzi."""

import json
import os
import signal
import tomllib
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
import yaml

from mendgate import __version__
from tests.console.browser import csrf_of
from tests.deploy.containers import buildah_in, command_of, debian_mirror, own_network
from tests.deploy.files import DEPLOY, ROOT, program, run
from tests.support.commands import eventually
from tests.support.kafka import skip_without_kafka
from tests.support.records import NO_TOTAL, VALUE, output
from tests.support.stack import Stack
from tools.broker.secure import SecureNode
from tools.broker.strimzi import create_topics, rights, users

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800), pytest.mark.xdist_group("image")]

IMAGE = f"mendgate:{__version__}"
TOKEN = "a-token-that-is-long-enough"
PATIENCE = 300


@pytest.fixture(scope="module")
def buildah(tmp_path_factory):
    """It holds the image."""
    if os.geteuid():
        pytest.skip("Building the image without an engine needs root.")
    with buildah_in(tmp_path_factory.mktemp("image")) as buildah:
        buildah.build(DEPLOY / "Dockerfile", ROOT, IMAGE, buildah.debian_with_python())
        yield buildah


def test_the_image_has_the_command_and_nothing_of_the_machine_that_built_it(buildah):
    container = buildah("from", "--pull-never", IMAGE)
    root = Path(buildah("mount", container))
    assert {"mendgate", "python"} <= (commands := {p.name for p in root.glob("opt/mendgate/bin/*")})
    assert not {"pip", "pytest"} & commands
    assert not any((root / path).exists() for path in ("src", "etc/xdg/pip", "etc/resolv.conf"))
    assert not list((root / "etc/apt").rglob("*.list"))
    described = buildah("inspect", "--type", "image", IMAGE)
    described = json.dumps(json.loads(described)["OCIv1"])
    for local in (str(ROOT), str(buildah.folder), urlsplit(debian_mirror()[1]).hostname):
        assert local not in described


def test_the_worker_and_the_console_run_as_their_pods(buildah, tmp_path):
    skip_without_kafka()
    built = yaml.safe_load_all(run(program("kubectl"), "kustomize", DEPLOY / "kubernetes"))
    resources = {(each["kind"], each["metadata"]["name"]): each for each in built}
    settings = tomllib.loads((DEPLOY / "kubernetes/mendgate.toml").read_text())
    host, port = settings["bootstrap"].split(":")
    with ExitStack() as running:
        # The manifests' own ports are free there, and what they open is closed to the outside.
        running.enter_context(own_network())
        node = running.enter_context(SecureNode(tmp_path / "kafka", host=host, port=port))
        create_topics(node)
        # As Strimzi makes them, and as docs/worker.md says to.
        secrets = {
            "my-cluster-cluster-ca-cert": {"ca.crt": node.ca.read_text()},
            "mendgate-signing-key": {"key": "a-key-for-trials"},
            "mendgate-console-tokens": {"ALICE": TOKEN},
        }
        for user in ("mendgate-worker", "mendgate-operator"):
            node.add_user(user, f"{user}-password", rights(users()[user]))
            secrets[user] = {"password": f"{user}-password"}
        pods = [
            Pod(buildah, resources, name, secrets, tmp_path)
            for name in [("StatefulSet", "mendgate"), ("Deployment", "mendgate-console")]
        ]
        for pod in pods:
            running.enter_context(pod.running(host))
        for pod in pods:
            for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
                pod.wait_for(probe)

        stack = Stack(node.bootstrap, tmp_path)
        stack.prefix = ""
        stack.produce(output(id="mendable"), output(NO_TOTAL, id="incomplete"))
        (repaired,) = stack.wait_for(1, "repaired", seconds=PATIENCE)
        assert (repaired.json["id"], repaired.json["value"]) == ("mendable", VALUE)
        audit = stack.wait_for(2, "repair-audit", seconds=PATIENCE)
        assert {entry.json["versions"]["mendgate"] for entry in audit} == {__version__}

        with httpx.Client(base_url=pods[1].address("http"), timeout=60, trust_env=False) as alice:
            assert "incomplete" not in alice.get("/human-review", follow_redirects=True).text
            form = {"token": TOKEN, "csrf": csrf_of(alice)}
            assert alice.post("/sign-in", data=form).is_redirect
            eventually(lambda: "incomplete" in alice.get("/human-review").text, PATIENCE)
            assert alice.get("/human-review/0/0").status_code == 200

        for pod in pods:
            pod.stop()
        assert '"event": "stopped"' in pods[0].log.read_text()


class Pod:
    """What a kubelet does with a pod's template, as far as these templates ask."""

    def __init__(self, buildah, resources, name, secrets, folder):
        self._buildah, self._resources, self._secrets = buildah, resources, secrets
        self._name, self._folder = f"{name[1]}-0", folder / name[1]
        self._spec = resources[name]["spec"]["template"]["spec"]
        (self._own,) = self._spec["containers"]
        self.log = folder / f"{name[1]}.log"

    @contextmanager
    def running(self, kafka_host):
        buildah, own = self._buildah, self._own
        container = buildah(
            "from", "--pull-never", f"--add-host={kafka_host}:127.0.0.1", own["image"]
        )
        self._root = Path(buildah("mount", container))
        image = json.loads(buildah("inspect", container))["OCIv1"]["config"]
        self._user = int(image["User"].partition(":")[0])  # Or runAsNonRoot would refuse it.
        assert self._user > 0
        options = [f"--env={name}={value}" for name, value in self._variables()]
        options += [f"--volume={self._volume(mount)}" for mount in own["volumeMounts"]]
        options += [f"--cap-drop={name}" for name in own["securityContext"]["capabilities"]["drop"]]
        command = [*own.get("command", image["Entrypoint"]), *own["args"]]
        with buildah.started(container, options, command, self.log) as self._process:
            yield

    def address(self, port_name):
        (port,) = [p["containerPort"] for p in self._own["ports"] if p["name"] == port_name]
        return f"http://127.0.0.2:{port}"  # A kubelet asks at the pod's address, not at localhost.

    def wait_for(self, probe):
        request = self._own[probe]["httpGet"]

        def answers():
            assert self._process.poll() is None, self.log.read_text()
            url = self.address(request["port"]) + request["path"]
            try:
                return httpx.get(url, headers={"Host": "203.0.113.7"}, trust_env=False).is_success
            except httpx.TransportError:
                return False

        eventually(answers, PATIENCE)

    def stop(self):
        os.kill(command_of(self._process.pid), signal.SIGTERM)
        status = self._process.wait(self._spec.get("terminationGracePeriodSeconds", 30))
        assert status == 0 and "Traceback" not in self.log.read_text(), self.log.read_text()
        # buildah cannot make the root read-only, so look at what was written there.
        assert not run("find", self._root, "-uid", str(self._user))

    def _variables(self):
        for source in self._own["envFrom"]:
            name, optional = source["secretRef"]["name"], source["secretRef"].get("optional")
            if name in self._secrets or not optional:
                for key, value in self._secrets[name].items():
                    yield source.get("prefix", "") + key, value
        for entry in self._own["env"]:
            match entry.get("valueFrom"):
                case {"secretKeyRef": {"name": name, "key": key}}:
                    yield entry["name"], self._secrets[name][key]
                case {"fieldRef": {"fieldPath": "metadata.name"}}:
                    yield entry["name"], self._name
                case _:
                    yield entry["name"], entry["value"]

    def _volume(self, mount):
        (volume,) = [each for each in self._spec["volumes"] if each["name"] == mount["name"]]
        folder = self._folder / mount["name"]
        folder.mkdir(parents=True)
        folder.chmod(0o777)
        match volume:
            case {"configMap": {"name": name}}:
                files = self._resources["ConfigMap", name]["data"]
            case {"secret": {"secretName": name}}:
                files = self._secrets[name]
            case _:
                files = volume["emptyDir"]
        for name, text in files.items():
            (folder / name).write_text(text)
            (folder / name).chmod(0o644)
        return f"{folder}:{mount['mountPath']}:{'ro' if mount.get('readOnly') else 'rw'}"
