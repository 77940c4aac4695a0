"""The repairer that both releases run. It notes each call, then does as the call's story says."""

import os
import threading
from pathlib import Path

import mendgate


def pay(task):
    story, ledger = task.arguments["story"], Path(os.environ["UPGRADE_LEDGER"])
    with ledger.open("a") as calls:
        calls.write(f"{story}\n")
    if ledger.read_text().split().count(story) == 1:
        if story.startswith("killed"):
            threading.Event().wait()
        if story == "acted-unseen":  # The older gate takes this for a refusal.
            raise mendgate.AttemptError("busy", category="TRANSIENT", retry_after=2)
        if story == "retried-then-held":
            raise mendgate.AttemptError("slow down", status=429)
    return {"paid": story}
