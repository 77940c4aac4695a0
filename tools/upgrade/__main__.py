"""Follow the upgrade in CHANGELOG.md on real Kafka, from a running deployment of an older checkout.

The older release leaves held, resolved, delayed, claimed and unread records. This one must open
each whole, end each as tools/upgrade/stories.py says, and repeat no call.
"""

import argparse
import base64
import shutil
import sys
import tempfile
from pathlib import Path

import httpx

from tools.broker.secure import SecureNode
from tools.broker.strimzi import CHECKOUT
from tools.harness.commands import eventually
from tools.harness.model import ModelServer
from tools.harness.samples import GOOD
from tools.harness.stack import Stack
from tools.upgrade.before import UNREADABLE, live_and_stop
from tools.upgrade.deployment import PATIENCE, Deployment, name_of
from tools.upgrade.stories import SETTINGS, STORIES

QUEUES = {"review": "human-review", "dlq": "dead-letter"}


def open_what_is_stored(new, listed_before):
    """Against the bytes on Kafka, and what the older release listed."""
    console = new.stack.console(env=new.as_user("operator"))
    for command, queue in QUEUES.items():
        assert states(new, command) == listed_before[command], f"{queue} is listed otherwise"
        exported = new.lines(command, "export", "--all")
        for record, shown in zip(new.stack.read(queue), exported, strict=True):
            if record.value == UNREADABLE:
                assert base64.b64decode(shown["raw_base64"]) == UNREADABLE
            elif "mendgate-intact" in dict(record.headers):
                assert shown["failure"] == record.json, name_of(record)
            else:
                assert shown.items() >= record.json.items(), name_of(record)
            for page in (f"/{queue}/0/{record.offset}", f"/trace?id={name_of(record)}"):
                httpx.get(console.url + page, timeout=PATIENCE, trust_env=False).raise_for_status()
    console.stop()
    for report in ("insights", "dataset", "replay"):
        new.command(report)


def states(deployment, command):
    return [
        (row["id"], row["state"]) for row in deployment.lines(command, "list", "--all", "--json")
    ]


def go_on(new, old):
    """The last steps of the upgrade, and then the work that was left."""
    said = new.command("doctor").stdout
    assert "Retention and size limits are sound" in " ".join(said.split()), said
    worker = new.worker()
    new.wait_for("dead-letter", "retried-and-paid", "retried-and-due")
    new.command("dlq", "redrive", "--text", "is not signed", "--yes")

    new.wait_for("human-review", "killed-then-retried")
    new.command("review", "edit", "held", "--file", "-", stdin=GOOD)
    new.command("review", "retry", "held-unknown", "killed-then-retried", "--checked", "--yes")
    new.command("review", "approve", "held-high", "retried-then-held", "--yes")
    new.command("review", "approve", "held-high-unproven", status=1)
    old.submit("paid")  # A producer that is not yet upgraded repeats itself.
    try:
        new.wait_for("repaired", "paid", times=2)
        eventually(lambda: not any(ending != wanted for ending, wanted in endings(new)), PATIENCE)
    except AssertionError as error:
        print(error)
    worker.stop()


def erase_one(new):
    """What the older release held can be erased, and the records that stay keep their state."""
    before = states(new, "review")
    new.command("erase", "--id", "rejected", "--yes", user="eraser")
    assert "rejected" not in map(name_of, new.stack.read("human-review"))
    assert sorted(states(new, "review")) == sorted(row for row in before if row[0] != "rejected")


def endings(new):
    """For each story, its last route in the audit and its calls; and what they should be."""
    routes = {name_of(entry): entry.json["route"] for entry in new.stack.read("repair-audit")}
    calls = new.calls()
    return [((routes.get(n), calls[n]), (s.ends_on, s.calls)) for n, s in STORIES.items()]


def trial(older, folder):
    with SecureNode(folder / "kafka", super_users=["admin"]) as node, ModelServer() as model:
        node.add_user("admin", "password")
        model.says(GOOD)
        with Stack(node.bootstrap, folder) as stack:
            stack.prefix = ""  # The generated rights are for the default names.
            stack.env = {"MENDGATE_BOOTSTRAP": node.secure, "MENDGATE_METRICS_HOST": "127.0.0.1"}
            stack.env["MENDGATE_OPERATIONS__INDEX_FOLDER"] = str(folder / "index")
            stack.configure(SETTINGS)
            old, new = (Deployment(checkout, node, stack) for checkout in (older, CHECKOUT))
            versions = [each.command("--version").stdout.strip() for each in (old, new)]
            print("From {} to {}".format(*versions), flush=True)
            live_and_stop(old)
            listed = {command: states(old, command) for command in QUEUES}
            calls_before = old.calls()

            shutil.rmtree(folder / "index")
            new.apply_topics_and_rights()
            stack.alter("repair-state", "max.compaction.lag.ms", 604_800_000)
            new.env |= {"MENDGATE_SIGNING_KEY": "a-key-for-trials", **model.env}
            open_what_is_stored(new, listed)
            print(f"All {sum(map(len, listed.values()))} held records open whole.", flush=True)
            go_on(new, old)

            faults = 0
            for name, ((route, calls), wanted) in zip(STORIES, endings(new), strict=True):
                made = f"calls: {calls_before[name]} before, {calls - calls_before[name]} after"
                verdict = "" if (route, calls) == wanted else f"  FAULT, wanted {wanted}"
                print(f"{name:20} {route!s:13} {made}{verdict}")
                faults += bool(verdict)
            ended = {name for name, story in STORIES.items() if story.ends_on == "repaired"}
            assert faults or old.repaired_for_a_client() == ended, "an older client misses outcomes"
            erase_one(new)
            return faults


def main():
    parser = argparse.ArgumentParser(prog="python -m tools.upgrade", description=__doc__)
    parser.add_argument("older", type=Path, help="a checkout of the release to upgrade from")
    older = parser.parse_args().older.resolve()
    if not (older / "worker/mendgate").is_dir():
        parser.error(f"{older} is no checkout of mendgate. Make one with: git worktree add")
    folder = Path(tempfile.mkdtemp(prefix="mendgate-upgrade-"))
    print(f"Logs are in {folder}, which is kept if the trial fails.", flush=True)
    if faults := trial(older, folder):
        sys.exit(f"{faults} of {len(STORIES)} failures did not end as they should.")
    shutil.rmtree(folder)
    print("Every failure ended as it should, and no call was repeated.")


if __name__ == "__main__":
    main()
