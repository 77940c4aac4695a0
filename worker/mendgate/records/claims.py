"""The records on `repair-claims`. Each is keyed by its failure's id.

They all go to one partition, whose order settles every race: the first claim on a call is the one
that counts, and none counts after a cancel. `repairers/claimed.py` has the protocol.
"""

from functools import cache
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import Field, TypeAdapter
from typing_extensions import TypedDict

from mendgate.values.exact import loads

PARTITION = 0


class Claim(TypedDict):
    """A worker asks to make one call."""

    type: Literal["claim"]
    token: str
    names: list[str]
    """Digests that name the call: by the failure's id and, if it has one, its idempotency key."""


class ClaimAnswer(TypedDict):
    """What came of the call that the claim with this token was for."""

    type: Literal["answer"]
    token: str
    refused: bool
    attempt: dict[str, Any]


class Heartbeat(TypedDict):
    """The calls of these claims are still under way. It has no key."""

    type: Literal["heartbeat"]
    tokens: list[str]


class Cancel(TypedDict):
    """No further call is to be made for this failure."""

    type: Literal["cancel"]
    token: str
    by: str | None


ClaimsRecord: TypeAlias = Claim | ClaimAnswer | Heartbeat | Cancel


def read_claims_record(value: bytes | None) -> ClaimsRecord | None:
    """None for anything else, which every reader passes over alike."""
    try:
        return _shape().validate_python(loads(value or b""))
    except ValueError:
        return None


@cache
def _shape() -> TypeAdapter[ClaimsRecord]:
    return TypeAdapter(Annotated[ClaimsRecord, Field(discriminator="type")])
