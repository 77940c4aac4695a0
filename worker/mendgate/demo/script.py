"""The demo's repairer. It asks no model and calls no tool: it plays answers from the record."""

from typing import Any

from mendgate.adapters.responses import Reply
from mendgate.repairers.task import RepairTask

LABEL = "scripted"


def repair(task: RepairTask) -> Any:
    script = task.failure.get("meta", {}).get("script", ())
    if task.attempt > len(script):
        raise LookupError("the demo's script has no answer for this attempt")
    answer = script[task.attempt - 1]
    return answer if task.tool else Reply(answer, model=LABEL)
