"""With a signing key, only an operator's own restart is heeded."""

import json

import pytest

from mendgate.catalogue.folder import FolderCatalogue
from mendgate.deciding.decider import Decider
from mendgate.errors import MendgateError
from mendgate.gate.decide import decide
from mendgate.operations.reports.replay import decide_again
from mendgate.records.envelope import Incoming
from mendgate.records.reading import validate
from mendgate.records.signing import signature
from mendgate.settings import Settings
from mendgate.worker.supervisor import Worker
from tests.support.commands import json_lines
from tests.support.records import GOOD, NO_TOTAL, NOW, audit_entry, call, encode, exact, output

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
    assert decide_again(audit_entry(verdict), DECIDER).route == "repair-retry"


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
    assert decide_again(audit_entry(verdict), DECIDER).reason == "MALFORMED_RECORD"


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
