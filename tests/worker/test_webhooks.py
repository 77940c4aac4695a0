"""Webhooks, against a loopback server."""

import base64
import hmac
import logging
import re
import subprocess
import time

import pytest
import standardwebhooks

from mendgate.errors import MendgateError
from mendgate.operations.webhooks import WebhookSender, as_slack, notice_of
from mendgate.settings import load_settings
from mendgate.settings.webhooks import Webhook
from mendgate.worker.metrics import Metrics
from mendgate.worker.roles.notify import notify_roles
from tests.operations.samples import CARD, INCOMPLETE, PRIVATE, UNKNOWN, held, hold, named
from tests.support.commands import eventually
from tests.support.loopback import serving
from tests.support.records import exact, output

SECRET = "s3cret-" * 4
SETTINGS = """
policy = {{schemas = {{invoice = {{recipient = "Billing"}}, payment = {{recipient = "legal"}}}}}}
console = {{url = "https://console.example/"}}
[webhooks]
billing = {{url = "{url}/billing-token", secret = "{secret}", gather = 2}}
legal = {{url = "{url}/legal-token", format = "slack", gather = 0}}
"""


@pytest.mark.slow
def test_a_burst_is_one_signed_message_and_a_dead_endpoint_is_told_after_a_restart(stack, caplog):
    def answer(path, body, headers):
        if path == "/legal-token" and down:
            refused.append(path)
            return 503, b""
        eventually(lambda: len(refused) > 1)  # Only this message keeps the worker from stopping.
        taken.setdefault(path, []).append((body, headers))
        return 200, b"ok"

    down, refused, taken = True, [], {}
    caplog.set_level(logging.INFO)
    hold(stack.apply(), *named(INCOMPLETE, *"abcde"), recipient="Billing")
    hold(stack, PRIVATE | {"id": "theirs"}, recipient="legal")
    hold(stack, UNKNOWN | {"id": "nobody's"})
    stack.produce(output(id="mended"))
    with serving(answer) as url:
        stack.configure(SETTINGS.format(url=url, secret=SECRET))
        # The worker stops once the gate has caught up, which the dead endpoint must not prevent.
        log = stack.run_until_idle().stderr
        assert [*taken] == ["/billing-token"]
        assert len(stack.read("repaired")) == 1
        down = False
        log += stack.run_until_idle("--role", "notify").stderr

    ((body, headers),) = taken["/billing-token"]
    (slack,) = {body for body, _ in taken["/legal-token"]}  # A try in flight at the stop repeats.
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    mac = base64.b64encode(hmac.digest(SECRET.encode(), signed, "sha256")).decode()
    assert headers["webhook-signature"] == f"v1,{mac}"
    assert abs(int(headers["webhook-timestamp"]) - time.time()) < 300
    records = exact(body)["records"]
    assert [record["id"] for record in records] == [*"abcde"]
    assert records[0]["link"] == "https://console.example/human-review/0/0"
    assert b"A-7" not in body
    assert "`theirs` MISSING_REQUIRED_DATA" in exact(slack)["text"]
    assert len(refused) > 1
    assert "webhook failed" in log
    assert not any(secret in log + caplog.text for secret in ("-token", SECRET))


def test_a_secret_made_as_advised_verifies_with_the_standards_library_and_failures_count():
    def answer(_path, body, headers):
        verified.append(standardwebhooks.Webhook(secret).verify(body, dict(headers)))
        return (503 if len(verified) == 1 else 200), b""

    with pytest.raises(ValueError, match="needs a secret") as raised:
        Webhook(url="http://h")
    advice = re.search(r"one with: (.*?)\. For", str(raised.value))[1]
    secret = subprocess.check_output(advice, shell=True, text=True).strip()
    verified, failures = [], []
    with serving(answer) as url:
        sender = WebhookSender("a", Webhook(url=url, secret=secret), "", lambda: failures.append(1))
        assert sender.deliver([notice_of(held(INCOMPLETE), "")])
    assert ([message["count"] for message in verified], len(failures)) == ([1, 1], 1)


def test_an_id_is_masked_and_stays_text_in_slack():
    record = held(PRIVATE | {"id": f"<!channel> & `*{CARD}*`\n@here"}, mask=["card_number"])
    text = as_slack([notice_of(record, "http://c")] * 12, "http://c")["text"]

    assert text.count("`&lt;!channel&gt; &amp; '*[masked]*' @here`") == 10
    assert "And 2 more: 2 MISSING_REQUIRED_DATA." in text


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('billing = {url = "ftp://h/token", format = "slack"}', "no http or https address"),
        ('billing = {url = "http://h/token"}', "needs a secret"),
        ('biling = {url = "http://h/token", format = "slack"}', 'Did you mean "billing"'),
    ],
)
def test_a_wrong_webhook_is_refused_without_its_address(tmp_path, table, message):
    (file := tmp_path / "a.toml").write_text(f'policy.recipient = "billing"\n[webhooks]\n{table}')
    with pytest.raises(MendgateError, match=message) as raised:
        notify_roles(load_settings(file), Metrics())
    assert "token" not in str(raised.value)
