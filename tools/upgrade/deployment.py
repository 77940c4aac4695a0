"""One release's commands and workers, signed in to Kafka with the rights that it generates."""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

from tools.broker.secure import variables
from tools.broker.strimzi import rights, users
from tools.harness.commands import eventually, json_lines
from tools.harness.samples import encode
from tools.upgrade.stories import STORIES

PATIENCE = 240
_USERS = ("worker", "operator", "producer", "application", "eraser")
_READER = """
import mendgate
with mendgate.Client() as client:
    print(*(outcome.id for outcome in client.outcomes() if outcome.status == "repaired"))
"""


class Deployment:
    def __init__(self, checkout, node, stack):
        self.checkout, self.node, self.stack = checkout, node, stack
        self._ledger = stack.folder / "calls"
        self._ledger.touch()
        self.env = {
            "UPGRADE_LEDGER": str(self._ledger),
            "PYTHONPATH": f"{checkout / 'worker'}:{Path(__file__).parent}",
            "MENDGATE_SIGNING_KEY": "",
        }

    def apply_topics_and_rights(self):
        self.command("topics", "apply", user="admin")
        for name, acls in users(self.checkout).items():
            if (user := name.removeprefix("mendgate-")) in _USERS:
                self.node.add_user(user, "password", rights(acls))

    def as_user(self, user):
        return variables(self.node.login(user, "password")) | self.env

    def command(self, *arguments, user="operator", **options):
        return self.stack.command(*arguments, env=self.as_user(user), timeout=PATIENCE, **options)

    def lines(self, *arguments):
        return json_lines(self.command(*arguments))

    def submit(self, *names):
        failures = b"\n".join(encode(STORIES[name].failure) for name in names)
        self.command("submit", "-", stdin=failures, user="producer")

    def worker(self, *flags):
        return self.stack.worker(*flags, env=self.as_user("worker"))

    def repaired_for_a_client(self):
        """The ids to which this release's Python client gives a value."""
        env = os.environ | self.stack.env | self.as_user("application")
        program = [sys.executable, "-c", _READER]
        said = subprocess.check_output(program, env=env, cwd=self.stack.folder, timeout=PATIENCE)
        return set(said.decode().split())

    def calls(self):
        return Counter(self._ledger.read_text().split())

    def wait_for(self, topic, *names, times=1):
        """Until each of these failures has been written there so often."""

        def missing():
            found = [name_of(record) for record in self.stack.read(topic)]
            return [name for name in names if found.count(name) < times]

        try:
            eventually(lambda: not missing(), PATIENCE)
        except AssertionError:
            raise AssertionError(f"{missing()} did not reach {topic}") from None


def name_of(record):
    try:
        return record.json["id"]
    except ValueError:
        return dict(record.headers).get("mendgate-id", b"").decode()
