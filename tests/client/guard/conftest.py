"""`@client.tool` on real Kafka. Each Client stands for a process of its own."""

import uuid
from contextlib import ExitStack

import pytest

from mendgate import Client
from tests.support.stack import Stack

POLICY = 'policy.backoff = 0\npolicy.tools.risky.risk = "HIGH"'


@pytest.fixture(scope="session")
def stack(bootstrap, tmp_path_factory):
    with Stack(bootstrap, tmp_path_factory.mktemp("guard")) as stack:
        stack.apply(1).configure(POLICY)
        yield stack


@pytest.fixture
def process(stack):
    with ExitStack() as clients:
        config = stack.folder / "mendgate.toml"
        yield lambda: clients.enter_context(
            Client(stack.bootstrap, prefix=stack.prefix, config=config)
        )


@pytest.fixture
def order():
    return uuid.uuid4().hex
