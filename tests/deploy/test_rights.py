"""The generated users on a real broker with an authorizer: enough for each role, and no more."""

import json

import pytest
from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicCollection
from confluent_kafka.admin import AdminClient, ResourcePatternType, ResourceType

from mendgate import Client, Held
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.reading import Tail
from mendgate.settings import Settings
from tests.deploy.files import ROOT
from tests.support.commands import eventually, json_lines
from tests.support.kafka import skip_without_kafka
from tests.support.records import BAD_ENUM, GOOD, NO_TOTAL, call, encode, output
from tests.support.stack import Stack
from tools.broker.secure import SecureNode, variables
from tools.broker.strimzi import create_topics, rights
from tools.broker.strimzi import users as generated_users

pytestmark = [pytest.mark.kafka, pytest.mark.slow, pytest.mark.xdist_group("rights")]

TOPOLOGY = json.loads((ROOT / "topics/topology.json").read_text())
USERS = {name.removeprefix("mendgate-"): acls for name, acls in generated_users().items()}
ROLES = {
    "guard": {"guard", "application"},
    "repairer": {"output-repairer", "tool-repairer"},
    "worker": {"gate", "delay", "output-repairer", "tool-repairer", "judge", "lookup"},
}
TOOLS = """
import mendgate
repair = lambda task: "done"
find = lambda task: mendgate.Lookup.did_not_happen()
"""


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    skip_without_kafka()
    with SecureNode(tmp_path_factory.mktemp("rights")) as node:
        create_topics(node)
        for user, acls in USERS.items():
            node.add_user(user, f"{user}-password", rights(acls))
        yield node


def client(node, user, **properties):
    login = node.login(user, f"{user}-password")
    return {"bootstrap.servers": node.secure, "log_level": 0, **login, **properties}


@pytest.fixture
def stack(node, tmp_path):
    """With the default group and no prefix. The topics outlive it."""
    with Stack(node.bootstrap, tmp_path) as stack:
        unused, stack.prefix = stack.prefix, ""
        stack.env = {"MENDGATE_BOOTSTRAP": node.secure, "MENDGATE_METRICS_HOST": "127.0.0.1"}
        stack.env["MENDGATE_OPERATIONS__INDEX_FOLDER"] = str(tmp_path / "index")
        try:
            yield stack
        finally:
            stack.prefix = unused


def as_user(node, user):
    return variables(node.login(user, f"{user}-password"))


def routes(stack, name):
    return [e.json["route"] for e in stack.read("repair-audit") if e.header("mendgate-id") == name]


@pytest.mark.parametrize(
    "users", [["worker"], ["gate", "delay", "repairer", "judge", "lookup"]], ids="-".join
)
def test_each_role_does_its_work_with_its_own_rights(node, stack, model, users):
    opinion = {"decision": "ESCALATE", "reason_code": "MISSING_REQUIRED_DATA", "rationale": "No."}
    model.script = lambda asked: opinion if asked.is_for_judge else {"currency": "?"}
    (stack.folder / "tools.py").write_text(TOOLS)
    stack.configure('policy.lookup = "tools:find"')
    env = model.env | {"MENDGATE_JUDGE": "true", "MENDGATE_REPAIRER": "tools:repair"}
    workers = [
        stack.worker(*["--role", user] * (user != "worker"), env=env | as_user(node, user))
        for user in users
    ]
    judged, delayed = f"judged-{users[0]}", f"delayed-{users[0]}"
    failures = [output(BAD_ENUM, id=judged), call(id=delayed, status=503, idempotent=True)]
    failures.append(call(id=(claimed := f"claimed-{users[0]}"), status=500))
    lines = b"\n".join(map(encode, failures))
    stack.command("submit", "-", stdin=lines, env=as_user(node, "producer"))

    eventually(lambda: routes(stack, judged) == ["repair-retry", "human-review"])
    eventually(lambda: routes(stack, delayed) == ["repair-retry", "repaired"])
    eventually(lambda: routes(stack, claimed) == ["repair-retry", "repaired"])
    stack.command("cancel", claimed, env=as_user(node, "operator"), status=3)
    assert any(asked.is_for_judge for asked in model.asked)
    for worker in workers:
        worker.stop()
        assert "uthoriz" not in worker.log

    reading = {"group.id": f"mendgate-application-{users[0]}", "auto.offset.reset": "earliest"}
    application = Consumer(client(node, "application", **reading))
    application.subscribe(["repaired"])
    assert application.poll(30).error() is None
    application.commit(asynchronous=False)
    application.close()


def test_a_worker_that_may_not_read_the_audit_does_not_guess_where_to_start(node, stack):
    granted = rights(USERS["worker"])
    blind = [right for right in granted if (right[1], right[-1]) != ("repair-audit", "READ")]
    node.add_user("blind", "blind-password", blind)
    stack.admin.delete_consumer_groups(["mendgate"])["mendgate"].exception()  # If there is one.
    stack.produce(call(id="blind", status=403))
    refused = stack.drain(env=as_user(node, "blind"), status=1)
    assert 'may not read "repair-audit"' in refused.stderr


def test_a_worker_without_a_right_to_its_group_says_so(node, stack):
    granted = rights(USERS["worker"])
    node.add_user("lone", "lone-password", [r for r in granted if r[0] != ResourceType.GROUP])
    stack.produce(call(id="lone", status=403))
    assert "Group authorization failed" in stack.drain(env=as_user(node, "lone"), status=1).stderr


def test_a_guard_does_its_work_with_its_own_rights(node, stack):
    events = [TimeoutError("timed out")]
    with Client(node.secure, kafka=node.login("guard", "guard-password")) as client:

        @client.tool(key="order")
        def pay(order):
            if events:
                raise events.pop()
            return "paid"

        with pytest.raises(Held) as held:
            pay(1)
        ticket = held.value.ticket
        stack.command("review", "retry", ticket.id, "--checked", env=as_user(node, "operator"))
        assert pay(1) == ticket.outcome(final=True).value == "paid"


def test_a_reader_needs_no_right_to_its_group(node):
    node.add_user(
        "bare",
        "bare-password",
        [(ResourceType.TOPIC, "repair", ResourcePatternType.LITERAL, "READ")],
    )
    cluster = Cluster(Settings(bootstrap=node.secure, kafka=node.login("bare", "bare-password")))
    with Tail(cluster, ["repair"]) as tail:
        list(tail.to_end())
        assert [tail.poll(0.5) for _ in range(6)] == [None] * 6


def test_an_operator_does_her_work_with_her_own_rights(node, stack):
    stack.produce(output(NO_TOTAL, id="held"), call(id="dead", risk="LOW", attempts=3, status=429))
    stack.drain(env=as_user(node, "worker"))
    operator = {"env": as_user(node, "operator")}

    checks = json_lines(stack.command("doctor", "--json", **operator))
    fine = {check["name"] for check in checks if check["status"] == "ok"}
    assert {"transactions", "topics", "topic settings"} <= fine
    assert "human-review" in stack.command("trace", "held", **operator).stdout
    stack.command("review", "edit", "held", "--file", "-", stdin=GOOD, **operator)
    stack.command("dlq", "redrive", "--yes", **operator)
    actions = {r.json["id"]: r.json["action"] for r in stack.read("repair-state")}
    assert (actions["held"], actions["dead"]) == ("edit", "redrive")


def test_an_eraser_may_erase_and_an_operator_changes_nothing(node, stack):
    stack.produce(output(NO_TOTAL, id="kept"), key="other")
    stack.produce(output(NO_TOTAL, id="erased"), key="theirs")
    stack.drain(env=as_user(node, "worker"))
    erase = ("erase", "--key", "theirs", "--yes")

    assert "uthoriz" in stack.command(*erase, env=as_user(node, "operator"), status=1).stderr
    assert not any(record.key.startswith(b"erasure") for record in stack.read("repair-state"))
    stack.command(*erase, env=as_user(node, "eraser"))

    held = {record.json["id"] for record in stack.read("human-review")}
    assert held & {"kept", "erased"} == {"kept"}


@pytest.mark.parametrize("user", sorted(USERS.keys() - {"eraser"}))
def test_the_broker_allows_each_user_what_the_topology_says_and_no_more(node, user):
    admin, roles = AdminClient(client(node, user)), ROLES.get(user, {user})
    names = TopicCollection([topic["name"] for topic in TOPOLOGY])
    described = admin.describe_topics(names, include_authorized_operations=True)
    for topic in TOPOLOGY:
        future = described[topic["name"]]
        allowed = () if future.exception() else future.result().authorized_operations
        wanted = {"READ": topic["readers"], "WRITE": topic["writers"]}
        assert {operation.name for operation in allowed} - {"DESCRIBE", "DESCRIBE_CONFIGS"} == {
            operation for operation, holders in wanted.items() if roles & set(holders)
        }, topic["name"]
    cluster = admin.describe_cluster(include_authorized_operations=True).result()
    assert not cluster.authorized_operations


@pytest.mark.parametrize("user", sorted(USERS.keys() - {"gate", "worker"}))
def test_no_other_user_can_fence_the_gate_or_take_its_partitions(node, user):
    producer = Producer(client(node, user, **{"transactional.id": "mendgate-gate-mendgate-0"}))
    with pytest.raises(KafkaException, match="TRANSACTIONAL_ID_AUTHORIZATION_FAILED"):
        producer.init_transactions(30)
    consumer = Consumer(client(node, user, **{"group.id": "mendgate"}))
    visible = next(a["resource"]["name"] for a in USERS[user] if a["resource"]["type"] == "topic")
    consumer.subscribe([visible])
    assert consumer.poll(30).error().code() == KafkaError.GROUP_AUTHORIZATION_FAILED
    consumer.close()
