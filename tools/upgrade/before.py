"""The older release at work. Its roles stop one by one, so records are left all along their way."""

from tools.harness.commands import eventually
from tools.harness.samples import GOOD
from tools.upgrade.deployment import PATIENCE
from tools.upgrade.stories import STORIES

UNREADABLE = b"\xff no record"


def live_and_stop(old):
    old.apply_topics_and_rights()
    gate, delay, repairer = (old.worker("--role", role) for role in ("gate", "delay", "repairer"))
    held = [name for name in STORIES if name.startswith(("held", "retried", "edited", "rejected"))]
    old.stack.produce(UNREADABLE)
    old.submit("mended", "paid", "dead", "discarded", *held)
    old.wait_for("repaired", "mended", "paid")
    old.wait_for("human-review", *held)
    delay.stop()

    old.command("review", "edit", "edited", "--file", "-", stdin=GOOD)
    old.command("review", "reject", "rejected")
    old.command("dlq", "discard", "discarded")
    old.command("review", "retry", "retried-then-held", "--checked")
    delayed = ("acted-unseen", "delayed", "delayed-unproven", "cancelled")
    old.submit(*delayed, "due-output")
    old.wait_for("human-review", "retried-then-held", times=2)
    old.wait_for("repair-delay-1s", *delayed)
    old.command("cancel", "cancelled")
    repairer.stop()

    # Two calls hang, which leaves no thread for those behind them, and no offset can pass them.
    old.command("review", "retry", "retried-and-paid", "--checked")
    old.submit("paid-unread", "killed", "paid-uncommitted", "killed-then-retried", "due")
    old.command("review", "retry", "retried-and-due", "--checked")
    old.wait_for("repair-retry", "due", "retried-and-due")
    gate.stop()
    repairer = old.worker("--role", "repairer", "--concurrency", 2)
    old.wait_for("repair", "paid-unread", times=2)
    eventually(lambda: {"killed", "killed-then-retried"} <= old.calls().keys(), PATIENCE)
    repairer.kill()
    old.submit("unread")
