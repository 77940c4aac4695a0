"""The workers' repairer. It does what each failure's `meta` tells it to."""

import json

from mendgate import AttemptError


def repair(task):
    meta = task.failure.get("meta", {})
    if task.kind == "output":
        return json.dumps(meta["answer"])
    if len(task.failure.get("history", ())) + 1 == meta.get("works_at"):
        return {"found": task.id}
    raise AttemptError("still busy", status=429)
