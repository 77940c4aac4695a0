"""The audit entry for records that expired before a role had read them. It is about no failure."""

from typing import Literal

from typing_extensions import TypedDict


class Loss(TypedDict):
    topic: str
    partition: int
    first_offset: int
    last_offset: int
    count: int
    """Of offsets. Transaction markers take some, so fewer records may be lost."""
    role: str
    group: str


class LossEntry(TypedDict):
    """Records that expired unread."""

    version: Literal[1]
    id: str
    time: str
    rule: Literal["expired"]
    lost: Loss
