"""A real SASL/SCRAM listener over TLS, with right and wrong credentials."""

import pytest

from tests.support.kafka import skip_without_kafka
from tests.support.records import VALUE, encode, output
from tests.support.stack import Stack
from tools.broker.secure import SecureNode, certificate, variables

pytestmark = [pytest.mark.kafka, pytest.mark.slow, pytest.mark.xdist_group("security")]

PASSWORD = "right horse=battery,staple"
WRONG = "wrong-horse-battery"


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    skip_without_kafka()
    with SecureNode(tmp_path_factory.mktemp("secure"), super_users=["ada"]) as node:
        node.add_user("ada", PASSWORD)
        node.add_user("nobody", PASSWORD)
        yield node


@pytest.fixture
def stack(node, tmp_path):
    with Stack(node.bootstrap, tmp_path) as stack:
        stack.env |= {"MENDGATE_BOOTSTRAP": node.secure, **variables(node.login("ada", PASSWORD))}
        yield stack


def refusal(stack, changes, *arguments):
    """What a command says when it cannot get in."""
    arguments = arguments or ("run", "--metrics-port", 0)
    done = stack.command(*arguments, env=changes, status=1, process=True)
    said = done.stdout + done.stderr
    assert PASSWORD not in said
    assert WRONG not in said
    return " ".join(said.split())


def test_the_whole_flow_works_with_the_right_credentials(stack):
    stack.command("topics", "apply", "--partitions", 1)
    stack.command("submit", "-", stdin=encode(output()))
    log = stack.run_until_idle(env={"MENDGATE_LOG_LEVEL": "debug"}, process=True).stderr
    report = stack.command("doctor").stdout

    assert [record.json["value"] for record in stack.read("repaired")] == [VALUE]
    assert "The broker accepts them" in report
    assert PASSWORD not in log + report


@pytest.mark.parametrize("command", [(), ("doctor",), ("topics", "apply")])
def test_a_wrong_password_is_named_by_each_command(stack, command):
    said = refusal(stack, variables({"sasl.password": WRONG}), *command)
    assert "invalid credentials" in said
    assert "sasl.username and sasl.password" in said


@pytest.mark.parametrize(
    ("change", "cause", "fix"),
    [
        ({"sasl.username": "eve"}, "invalid credentials", "sasl.username"),
        ({"sasl.mechanism": "PLAIN"}, "SCRAM-SHA-512", "sasl.mechanism"),
        ({"security.protocol": ""}, "no answer came", "security.protocol"),
        ({"ssl.ca.location": "/no/such.pem"}, "ssl.ca.location", "[kafka]"),
    ],
)
def test_each_wrong_setting_is_named(stack, change, cause, fix):
    said = refusal(stack, variables(change))
    assert cause in said
    assert fix in said


def test_a_broker_that_another_authority_signed_is_refused(stack, tmp_path):
    other = certificate(tmp_path, "other")[1]
    said = refusal(stack, variables({"ssl.ca.location": str(other)}))
    assert "certificate verify failed" in said
    assert "ssl.ca.location" in said


def test_a_user_without_rights_is_not_told_to_create_topics_that_exist(stack):
    stack.apply(1)
    said = refusal(stack, variables({"sasl.username": "nobody"}))
    assert f'"nobody" may not use topics "{stack.prefix}repair"' in said
    assert "topics apply" not in said
