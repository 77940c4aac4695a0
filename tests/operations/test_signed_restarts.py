"""With a signing key, only an operator's own restart is heeded."""

import json

import pytest

from mendgate.catalogue.folder import FolderCatalogue
from mendgate.deciding.decider import Decider
from mendgate.errors import MendgateError
from mendgate.gate.decide import decide
from mendgate.gate.publication import Publisher
from mendgate.operations.actions.restarts import outcome_unknown
from mendgate.operations.held import read_held
from mendgate.operations.reports.replay import decide_again
from mendgate.records.envelope import Incoming, Position
from mendgate.records.reading import validate
from mendgate.records.signing import signature
from mendgate.settings import Settings
from mendgate.worker.supervisor import Worker
from tests.operations.samples import held, plan
from tests.support.commands import json_lines
from tests.support.records import (
    GOOD,
    NO_LIMITS,
    NO_TOTAL,
    NOW,
    audit_entry,
    call,
    encode,
    exact,
    output,
)

KEY = "a secret"
POLICY = Settings(signing_key=KEY).policy
DECIDER = Decider(Settings(policy=POLICY), None)
FORGED = output(NO_TOTAL, {"restart": {"by": "ada"}, "model_response": GOOD}, id="forged")


def decided(failure):
    record = Incoming(encode(failure))
    return decide(record, policy=POLICY, catalogue=FolderCatalogue(None), now=NOW)


def signed(key=KEY):
    entry = {"restart": {"by": "ada"}, "arguments": exact('{"amount": 48.50}')}
    failure = call({"status": 500}, entry, id="p")
    entry["restart"]["signature"] = signature(key, validate(failure))
    return failure


@pytest.mark.parametrize(
    "login",
    [
        {"security.protocol": "SASL_SSL", "sasl.username": "ada"},
        {"security.protocol": "sasl_plaintext", "sasl.mechanism": "OAUTHBEARER"},
        {"security.protocol": "SSL", "ssl.certificate.location": "ada.pem"},
        {"security.protocol": "ssl", "ssl.keystore.location": "ada.p12"},
    ],
)
def test_a_worker_that_signs_in_does_not_start_without_a_key(login):
    with pytest.raises(MendgateError, match="MENDGATE_SIGNING_KEY"):
        Worker(Settings(kafka=login))
    assert not Settings(kafka=login, signing_key=KEY).lacks_signing_key
    assert not Settings(kafka={"security.protocol": "SSL"}).lacks_signing_key


def test_a_signed_restart_survives_later_attempts_and_another_programs_json():
    failure = json.loads(encode(signed()))
    failure["history"].append({"status": 429, "error_message": "slow down"})
    verdict = decided(json.dumps(failure, sort_keys=True).encode())
    assert verdict.result["route"] == "repair-retry"
    assert decide_again(audit_entry(verdict), DECIDER)["route"] == "repair-retry"


@pytest.mark.parametrize(
    "tamper",
    [
        lambda f: f["history"][1]["restart"].pop("signature"),
        lambda f: f["history"][1]["restart"].update(signature="é"),
        lambda f: f["history"][1]["restart"].update(by="bob"),
        lambda f: f["history"][1]["restart"].update(action="retry"),
        lambda f: f["history"][1]["arguments"].update(amount=4850),
        lambda f: f["history"].insert(0, {"status": 429}),
        lambda f: f["history"].append(f["history"][1]),
        lambda f: f["history"][0].update(restart={"by": "bob"}),
        lambda f: f["history"][0].update(claim=7),
        lambda f: f.update(idempotent=not f.get("idempotent")),
        lambda f: f.update(id="other"),
        lambda f: f.update(tool="refund"),
        lambda f: f.update(signed("another key")),
    ],
)
def test_one_that_is_unsigned_altered_or_moved_is_malformed(tamper):
    tamper(failure := signed())
    verdict = decided(failure)
    assert verdict.result["decision"]["reason_code"] == "MALFORMED_RECORD"
    assert decide_again(audit_entry(verdict), DECIDER)["reason"] == "MALFORMED_RECORD"


@pytest.mark.parametrize("earlier_key", [None, "another key"])
def test_a_call_that_was_held_before_the_key_changed_is_approved_and_its_result_kept(earlier_key):
    failure = signed(earlier_key) if earlier_key else call({"restart": {"by": "ada"}}, id="p")
    failure["history"].append({"status": 429, "error_message": "slow down"})
    due = exact(plan(held(failure | {"risk": "HIGH"}), "approve", key=KEY).output.value)
    due["failure"]["history"].append({"result": "paid"})
    assert decided(due["failure"]).result["value"] == "paid"


@pytest.mark.parametrize("checked", [False, True])
def test_a_result_that_was_dead_lettered_is_redriven_with_no_new_call(checked):
    failure = signed("another key")
    failure["history"].append({"result": "paid", "claim": 1})
    outcome = Publisher(NO_LIMITS, "v").records(decided(failure))[1][0]
    record = Incoming(outcome.value, outcome.headers, timestamp=NOW)
    dead = read_held(Position("dead-letter", 0, 0), record, POLICY)
    assert not outcome_unknown(dead)
    result = decided(plan(dead, "redrive", key=KEY, checked=checked).output.value).result
    assert (result["route"], result["value"]) == ("repaired", "paid")


def test_the_key_is_no_part_of_the_policys_version():
    assert POLICY.version == Settings().policy.version
    assert KEY not in repr(Settings(signing_key=KEY))


@pytest.mark.slow
def test_operators_sign_and_the_worker_check_and_replay_verify(stack):
    stack.apply(1).configure(f'signing_key = "{KEY}"\noperations.user = "ada"')
    stack.env["XDG_CACHE_HOME"] = str(stack.folder)
    stack.produce(call(id="held", status=500), FORGED)
    worker = stack.worker("--role", "gate")
    (dead,) = stack.wait_for(1, "dead-letter")
    assert "not signed" in dead.header("mendgate-detail")
    stack.command("review", "retry", "held", "--checked")
    assert [record.json["id"] for record in stack.wait_for(1, "repair-retry")] == ["held"]
    worker.stop()

    (checked,) = json_lines(stack.command("check", "-", "--json", stdin=encode(FORGED)))
    assert checked["route"] == "dead-letter"
    (stack.folder / "new.toml").write_text("[policy]\nbudget = 2")
    replayed = json_lines(stack.command("replay", "--config", "new.toml", "--json"))
    assert [entry["changed"] for entry in replayed] == [False] * 3
