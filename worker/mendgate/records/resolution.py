"""The resolution: a person's word that a record on `dead-letter` or `human-review` is settled.

It is the value on `repair-state`, written in one transaction with the action's output and audit
entry, so read it with `read_committed`. Its key names the record that it resolves, and its
`mendgate-id` header the failure. A failure that is held again is a new, open record.

| Action | Output | Afterwards |
|---|---|---|
| approve, edit | A result with the original key and headers | It is on its outcome topic |
| retry, redrive | The failure on `repair`, with a restart entry | The gate decides again |
| reject, discard | None | Nothing more will come |

Two cases go on rather than end: an approved REPAIR of a tool call goes to `repair-retry`, and a
call with edited arguments goes to `repair`. `sent_to` tells.

An action's audit entry differs from a decision's in three ways. It has `resolution`. Its `rule`
is "person". Its `source` is the held record, and not a record on `repair`. The rest of it is the
result that the action published or, where it published none, the result that was held: so the
`route` of a reject, discard, retry or redrive is the queue that the record left.
"""

from contextlib import suppress
from typing import Literal, NotRequired, TypeAlias

from typing_extensions import TypedDict

from mendgate.records.names import Route
from mendgate.records.topology import REPAIR
from mendgate.values.exact import loads

Queue: TypeAlias = Literal["dead-letter", "human-review"]
Verb: TypeAlias = Literal["approve", "edit", "retry", "reject", "redrive", "discard"]

PERSON_RULE = "person"
REVEAL_RULE = "reveal"
"""The `rule` of an audit entry which only says that someone was shown text under a mask."""


class Identity(TypedDict):
    """Which failure a held record was, and how far it had come. It outlasts a purge."""

    names: list[str]
    """Digests, of which the failure's copies share one."""
    restarts: int
    length: int
    """Of its history."""


class Resolution(TypedDict):
    """Who settled a held record, how, when and why."""

    version: Literal[1]
    id: str
    topic: Queue
    partition: int
    offset: int
    held_at: str
    reason_code: str
    action: Verb
    sent_to: str | None
    by: str
    time: str
    note: str | None
    receipt: str
    checked: NotRequired[bool]
    identity: NotRequired[Identity]
    copy_sent_to: NotRequired[str]
    """The record was only closed, since another copy of its failure had been sent here."""


def names_settled(value: bytes | None) -> list[str]:
    """Those of the failure that a record on `repair-state` ends, if it ends one."""
    with suppress(ValueError, LookupError, TypeError):
        found: Resolution = loads(value or b"")
        if found["sent_to"] not in (REPAIR, Route.REPAIR_RETRY) and "copy_sent_to" not in found:
            return [*map(str, found["identity"]["names"])]
    return []


def state_key(resolution: Resolution) -> bytes:
    """The time is part of it because a topic that is made anew uses its offsets again."""
    return "{topic}-{partition}-{offset}@{held_at}".format_map(resolution).encode()
