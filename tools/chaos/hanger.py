"""The peer trial's repairer. A call to the tool "hung" returns once the file "answer" exists."""

import time
from pathlib import Path

from mendgate import Lookup


def call(task):
    with Path("calls").open("a") as calls:
        print(task.id, file=calls)
    while task.tool == "hung" and not Path("answer").exists():
        time.sleep(0.2)
    return {"found": task.id}


def find(task):
    return Lookup.happened(call(task))
