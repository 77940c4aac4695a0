import compileall
import os
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from tests.support.kafka import skip_without_kafka
from tests.support.model import ModelServer
from tests.support.stack import Stack
from tools.broker.jars import NoBrokerError
from tools.broker.node import QUICK_START, Node
from tools.harness.kafka import real_kafka

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
# Hypothesis also draws the constants of whichever of our modules are loaded, so its examples would
# depend on the tests that ran before. It has no setting for that.
mock.patch.object(providers, "is_local_module_file", lambda _: False).start()


@pytest.fixture(autouse=True)
def _no_outside_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("MENDGATE_")]:
        monkeypatch.delenv(name)


def pytest_sessionstart(session):
    """Under PYTHONDONTWRITEBYTECODE, each process that a test starts would compile the package."""
    compileall.compile_dir(session.config.rootpath / "worker", quiet=1)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes(config):
    """Start one broker for all the workers, which inherit its address."""
    until_the_end = ExitStack()
    config.add_cleanup(until_the_end.close)
    folder = Path(until_the_end.enter_context(tempfile.TemporaryDirectory(prefix="mendgate-")))
    with suppress(NoBrokerError):  # `bootstrap` then skips the tests that need one.
        kafka = real_kafka(folder, java_options=QUICK_START)
        os.environ["KAFKA_BOOTSTRAP"] = until_the_end.enter_context(kafka)


@pytest.fixture(scope="session")
def bootstrap(tmp_path_factory):
    """The address of real Apache Kafka."""
    try:
        with real_kafka(tmp_path_factory.mktemp("broker"), java_options=QUICK_START) as address:
            yield address
    except NoBrokerError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    """A broker of the module's own, which its tests may freeze or stop."""
    skip_without_kafka()
    with Node(tmp_path_factory.mktemp("node"), java_options=QUICK_START) as node:
        yield node


@pytest.fixture
def stack(bootstrap, tmp_path):
    """A topic prefix and a group of its own on real Kafka. Call `apply` to create the topics."""
    with Stack(bootstrap, tmp_path) as stack:
        yield stack


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


def pytest_collection_modifyitems(items):
    for item in items:
        if "bootstrap" in item.fixturenames:
            item.add_marker(pytest.mark.kafka)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"In CI a skip is a failure: {report.longrepr}"
    return report
