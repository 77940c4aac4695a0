"""A broker that takes OAuth tokens, as MSK's IAM does, and caps records at 8 MiB."""

import base64
import json
import time

import pytest

from mendgate import Client, MendgateError
from mendgate.kafka.cluster import Cluster
from tests.support.kafka import skip_without_kafka
from tests.support.records import INVOICE, MENDABLE, VALUE
from tests.support.stack import Stack
from tools.broker.node import QUICK_START, Node, free_port
from tools.broker.secure import variables

pytestmark = [pytest.mark.kafka, pytest.mark.slow, pytest.mark.xdist_group("own broker")]

LOGIN = {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "OAUTHBEARER"}
MODULE = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule"
LIFETIME = 5


def token(_config):
    """Unsigned, which is what the broker's default validator takes."""
    now = time.time()
    parts = ({"alg": "none"}, {"sub": "ada", "iat": now - 1, "exp": now + LIFETIME})
    encoded = (base64.urlsafe_b64encode(json.dumps(p).encode()).rstrip(b"=") for p in parts)
    return b".".join([*encoded, b""]).decode(), now + LIFETIME


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    skip_without_kafka()
    node = Node(tmp_path_factory.mktemp("oauth"), java_options=QUICK_START)
    node.secure = f"127.0.0.1:{free_port()}"
    for name in ("listeners", "advertised.listeners"):
        node.properties[name] += f",SASL_PLAINTEXT://{node.secure}"
    node.properties |= {
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,"
        "SASL_PLAINTEXT:SASL_PLAINTEXT",
        "sasl.enabled.mechanisms": "OAUTHBEARER",
        "listener.name.sasl_plaintext.oauthbearer.sasl.jaas.config": f"{MODULE} required "
        'unsecuredLoginStringClaim_sub="broker";',
        "connections.max.reauth.ms": LIFETIME * 1000,
        "message.max.bytes": 8 << 20,
    }
    with node:
        yield node


def test_a_named_function_supplies_tokens_for_as_long_as_the_worker_runs(node, tmp_path, request):
    named = variables({**LOGIN, "oauth_cb": "tests.kafka.test_own_broker:token"})
    with Stack(node.bootstrap, tmp_path) as stack:
        stack.env |= {"MENDGATE_BOOTSTRAP": node.secure, **named}
        stack.env["PYTHONPATH"] = str(request.config.rootpath)
        stack.command("topics", "apply", "--partitions", 1, process=True)
        assert Cluster(stack.settings()).limits(["repaired"]) == {"repaired": 8 << 20}
        stack.worker()
        with Client(node.secure, prefix=stack.prefix, kafka={**LOGIN, "oauth_cb": token}) as client:
            assert client.report_output(INVOICE, MENDABLE).outcome().value == VALUE
            time.sleep(2 * LIFETIME)
            assert client.report_output(INVOICE, MENDABLE).outcome().value == VALUE
            assert len([*client.outcomes()]) == 2


def test_a_function_that_fails_is_named_as_the_cause(node):
    def expired(_config):
        raise PermissionError("no credentials")

    client = Client(node.secure, kafka={**LOGIN, "oauth_cb": expired})
    with client, pytest.raises(MendgateError, match="oauth_cb"):
        client.report_output(INVOICE, MENDABLE)
