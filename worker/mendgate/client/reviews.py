"""Review held records from the application's own code, by the same actions as the commands."""

import time
from collections.abc import Collection
from copy import deepcopy
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, Generic

from pydantic import TypeAdapter

from mendgate.adapters.foreign import jsonable
from mendgate.client.arguments import ReviewFilters, for_asyncio, require
from mendgate.client.outcomes import T, evidence_in, typed_proposal
from mendgate.errors import AlreadyResolvedError, MendgateError, UnavailableError
from mendgate.operations.actions.approvals import disputed, undecided
from mendgate.operations.actions.drafts import RefusedError
from mendgate.operations.actions.progress import ActionRun
from mendgate.operations.actions.request import ActionRequest
from mendgate.operations.held import HUMAN_REVIEW, Held
from mendgate.operations.index.filters import Filter, milliseconds
from mendgate.operations.index.summary import Row
from mendgate.operations.queues import Queues
from mendgate.operations.reports.export import exported
from mendgate.records.resolution import Verb
from mendgate.records.result import explanation
from mendgate.values.exact import Json, dumps, loads
from mendgate.values.paths import leaves, value_at


class Review(Generic[T]):
    """A record on `human-review` as it was read, masked. Its actions apply to that very record.

    An action raises RefusedError if it does not suit the record, which then stays open, and
    AlreadyResolvedError if another came first.
    """

    def __init__(self, queues: Queues, row: Row, held: Held, returns: object) -> None:
        self._queues, self._row, self._held = queues, row, held
        self.record = deepcopy(exported(row, held))
        """All of it, as `mendgate review show --json` prints it. No action reads this copy."""
        self.id, self.reason, self.recipient = row.summary.label, row.summary.reason, held.recipient
        self.detail, self.held_at = explanation(held.shown), datetime.fromtimestamp(row.time, UTC)
        self.ref = f"{row.position}@{milliseconds(row.time)}"
        """Gives this very record again in `Client.review`, in any process."""
        self.state = row.state
        """`open`, or what was done and by whom."""
        self.proposal: T | None = typed_proposal(self.record.get("proposal"), returns)
        """None too if its type refuses it, as it may a masked one."""
        self.evidence = evidence_in(self.record["supplied"])
        self.disputed = disputed(held)
        """The paths at which two readings differ. The proposal has the first."""

    def __repr__(self) -> str:
        return f"Review(id={self.id!r}, reason={self.reason!r}, state={self.state!r})"

    def draft(self) -> Any:
        """The JSON to edit, with `<fill in>` where a value is lacking or disputed."""
        return undecided(self._held, _caught_up(self._queues).offer(self._held).value)

    def approve(self, *, by: str, note: str | None = None, salvage: bool = False) -> None:
        """Publish the proposal, or with `salvage` the salvage. Release a call's held decision."""
        self._act("approve", by, note, salvage=salvage, chosen=True)

    def edit(
        self,
        value: Any,
        *,
        by: str,
        note: str | None = None,
        new_fields: bool = False,
        checked: bool = False,
        as_result: bool = False,
    ) -> None:
        """Publish this whole value. For a call, it is the arguments to call with, or the result."""
        manner = {"new_fields": new_fields, "checked": checked, "as_result": as_result}
        self._act("edit", by, note, edited=_as_json(value), **manner)

    def retry(self, *, by: str, note: str | None = None, checked: bool = False) -> None:
        """Ask for another attempt. `checked` says that a call of unknown outcome had no effect."""
        self._act("retry", by, note, checked=checked)

    def reject(self, *, by: str, note: str | None = None) -> None:
        self._act("reject", by, note)

    adraft, aapprove, aedit = for_asyncio(draft), for_asyncio(approve), for_asyncio(edit)
    aretry, areject = for_asyncio(retry), for_asyncio(reject)

    def _act(self, verb: Verb, by: str, note: str | None, **manner: Any) -> None:
        require("by", by, str, "a person's name")
        require("note", note, str, "text")
        for name in manner.keys() - {"edited"}:  # A form's "false" would count as true.
            require(name, manner[name], bool, "True or False")
        request, run = ActionRequest(verb, by or "", note, via="code", **manner), ActionRun()
        try:
            (handled,) = _caught_up(self._queues).act([self._row], request, run=run)
        except MendgateError as error:
            if not run.unconfirmed:
                raise
            doubt = "This may have been applied. Try again: nothing is sent twice."
            raise UnavailableError(f"{doubt} {error}") from None
        if handled.status == "refused":
            raise RefusedError(handled.message or "", handled.errors)
        if handled.status == "taken" and (won := handled.row.resolution):
            raise AlreadyResolvedError(handled.message or "", won["by"], won["action"])


def listed(
    queues: Queues, returns: object, limit: int | None, skip: int, filters: ReviewFilters
) -> list[Review[Any]]:
    given: dict[str, Any] = {name: value for name, value in filters.items() if value is not None}
    for name, value in given.items():
        if name not in ReviewFilters.__annotations__:
            raise TypeError(f"There is no filter {name!r}")
        if not value:  # A user with no teams must not get every team's records.
            raise MendgateError(f"The filter {name} is empty. Give it a value, or leave it out.")
        several = isinstance(value, Collection) and not isinstance(value, str | bytes)
        given[name] = [_text(name, each) for each in value] if several else _text(name, value)
    where = Filter.read(given, time.time(), given.get("state", "open"))
    rows = _caught_up(queues).index.rows(HUMAN_REVIEW, where, limit, skip)
    return [Review(queues, row, held, returns) for row, held in queues.read_all(rows) if held]


def _text(name: str, value: Any) -> str:
    if isinstance(value, type):  # Its failures may go by a title or by a catalogue's name.
        raise MendgateError(f'The filter {name} takes a name, such as "{value.__name__}".')
    if isinstance(value, datetime):
        return value.astimezone().isoformat()
    # `Outcome.key` is bytes.
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def found(queues: Queues, reference: str, returns: object, reveal_to: str | None) -> Review[Any]:
    position, _, held_at = reference.rpartition("@")
    row = _caught_up(queues).at(position)
    if row and held_at != str(milliseconds(row.time)):
        raise MendgateError(f"Another record is now at {position}. List the reviews again.")
    row = queues.find(HUMAN_REVIEW, position if row else reference)
    return Review(queues, row, queues.read(row, reveal_to), returns)


def _as_json(value: Any) -> Json:
    """pydantic writes a Decimal as text, which a schema that wants a number would refuse."""
    try:
        written = jsonable([value])
        own = jsonable(TypeAdapter(Any).dump_python([value], by_alias=True, warnings=False))
        for path, leaf in leaves(own):
            if isinstance(leaf, Decimal) and value_at(written, path) == str(leaf):
                value_at(written, path[:-1])[path[-1]] = leaf
        return loads(dumps(written))[0]
    except (TypeError, ValueError, RecursionError):
        raise RefusedError("The edit is not JSON, a dataclass or a pydantic model.") from None


def _caught_up(queues: Queues) -> Queues:
    if queues.stopping.is_set():
        raise MendgateError("The client is closed.")
    queues.catch_up()
    return queues
