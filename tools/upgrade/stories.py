"""The failures of the trial, and how each must end. An id says where the upgrade finds it."""

from typing import NamedTuple

from tools.harness.samples import BAD_ENUM, MENDABLE, NO_TOTAL, PROMPT, call, output

SETTINGS = """
repairer = "payer:pay"
repairer_kind = "tool_call"
[topics]
partitions = 1
[policy]
backoff = 0
"""


class Story(NamedTuple):
    failure: dict
    ends_on: str
    """The topic of its last outcome."""
    calls: int = 0
    """How often the tool is called for it, by both releases together."""


def _payment(ends_on, calls, **error):
    return Story(call(tool="pay", **error), ends_on, calls)


_STORIES = {
    "mended": Story(output(MENDABLE), "repaired"),
    "held": Story(output(NO_TOTAL), "repaired"),
    "edited": Story(output(NO_TOTAL), "repaired"),
    "rejected": Story(output(NO_TOTAL), "human-review"),
    "dead": Story(output(schema_ref="unknown"), "dead-letter"),
    "discarded": Story(output(schema_ref="unknown"), "dead-letter"),
    "due-output": Story(output(BAD_ENUM, prompt=PROMPT), "repaired"),
    "paid": _payment("repaired", 1, status=429, retry_after=1),
    "held-unknown": _payment("repaired", 1, status=500),
    "held-high": _payment("repaired", 1, status=429, risk="HIGH"),
    "held-high-unproven": _payment("human-review", 0, status=503, risk="HIGH"),
    "retried-then-held": _payment("repaired", 2, status=500, risk="HIGH"),
    "retried-and-due": _payment("repaired", 1, status=500),
    "retried-and-paid": _payment("repaired", 1, status=500),
    "acted-unseen": _payment("human-review", 1, status=429),
    "paid-unread": _payment("repaired", 1, status=429),
    "killed": _payment("human-review", 1, status=429),
    "paid-uncommitted": _payment("repaired", 1, status=429),
    "killed-then-retried": _payment("repaired", 2, status=429),
    "due": _payment("repaired", 1, status=429),
    "delayed": _payment("repaired", 1, status=429, retry_after=2),
    "delayed-unproven": _payment("human-review", 0, category="TRANSIENT", retry_after=2),
    "cancelled": _payment("dead-letter", 0, status=429, retry_after=2),
    "unread": _payment("repaired", 1, status=429),
}
STORIES = {
    name: story._replace(
        failure=story.failure
        | {"id": name}
        | ({"arguments": {"story": name}} if "tool" in story.failure else {})
    )
    for name, story in _STORIES.items()
}
