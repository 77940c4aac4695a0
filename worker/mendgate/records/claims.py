"""The records on `repair-claims`. Each is keyed by its failure's id.

They all go to one partition, whose order settles every race: the first claim on a call is the one
that counts, and none counts after a cancel. `repairers/claimed.py` has the protocol.
"""

import re
from functools import cache
from typing import Annotated, Any, Literal, NotRequired, TypeAlias

from pydantic import Field, TypeAdapter
from typing_extensions import TypedDict

from mendgate.values.exact import Json, fingerprint, loads

PARTITION = 0
ACT_PREFIX = "act-"
CLOCK_MARGIN = 600
"""Seconds by which two machines' clocks may differ."""


class Turn(TypedDict):
    """A guard asks to take an act further. `kafka/acts.py` has the protocol."""

    after: int | None
    """The offset of the act's last record, if the guard knows of one."""
    time: int
    keys: NotRequired[list[str]]
    """On an act's first turn: digests of its key arguments, by which an erasure finds it."""


class Claim(TypedDict):
    """A worker asks to make one call."""

    type: Literal["claim"]
    token: str
    names: list[str]
    """Digests that name the call: by the failure's id and, if it has one, its idempotency key."""
    turn: NotRequired[Turn]


class ClaimAnswer(TypedDict):
    """What came of the call that the claim with this token was for."""

    type: Literal["answer"]
    token: str
    refused: bool
    attempt: dict[str, Any]
    act: NotRequired[str]
    """If it ends a turn: the act's id. `attempt` then says where the act stands, or is empty."""
    until: NotRequired[int]
    """The act is settled, and is remembered until then. Times are seconds since 1970."""


class Heartbeat(TypedDict):
    """The calls of these claims are still under way. It has no key."""

    type: Literal["heartbeat"]
    tokens: list[str]


class Cancel(TypedDict):
    """No further call is to be made for this failure."""

    type: Literal["cancel"]
    token: str
    by: str | None


class Snapshot(TypedDict):
    """On `repair-acts`: the rows of a guard's index, which hold no payload."""

    type: Literal["snapshot"]
    topic: str
    """The id of the topic that it is an index of."""
    next: int
    time: float
    tables: dict[str, list[Any]]


ClaimsRecord: TypeAlias = Claim | ClaimAnswer | Heartbeat | Cancel | Snapshot


def act_id(act: str, arguments: Json, now: float) -> str:
    """It holds all that must be known of an act without a look at its records."""
    return f"{ACT_PREFIX}{act}-{fingerprint(arguments)[:16]}-{int(now * 1e6):x}"


def act_of(failure_id: str) -> str:
    return failure_id.removeprefix(ACT_PREFIX).partition("-")[0]


def has_arguments(failure_id: str, arguments: Json) -> bool:
    return f"-{fingerprint(arguments)[:16]}-" in failure_id


def began(failure_id: str) -> float | None:
    """When an act began, early enough for any machine's clock. None for any other id."""
    found = re.fullmatch(f"{ACT_PREFIX}[0-9a-f]{{24}}-[0-9a-f]{{16}}-([0-9a-f]{{13}})", failure_id)
    return int(found[1], 16) / 1e6 - CLOCK_MARGIN if found else None


def read_claims_record(value: bytes | None) -> ClaimsRecord | None:
    """None for anything else, which every reader passes over alike."""
    try:
        return _shape().validate_python(loads(value or b""))
    except ValueError:
        return None


@cache
def _shape() -> TypeAdapter[ClaimsRecord]:
    return TypeAdapter(Annotated[ClaimsRecord, Field(discriminator="type")])
