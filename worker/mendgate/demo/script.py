"""The demo's repairer. It asks no model and calls no tool: it plays answers from the record."""

from typing import Any

from mendgate.repairers.task import RepairTask, Reply

LABEL = "scripted"


def repair(task: RepairTask) -> Any:
    answer = task.failure["meta"]["script"][task.attempt - 1]
    return answer if task.tool else Reply(answer, model=LABEL)
