"""Copies are one failure: once one is settled, the others can only be closed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

from mendgate.gate.copies import copy_names
from mendgate.gate.policy import Policy
from mendgate.operations.held import Held, known, read_held, read_result
from mendgate.operations.index.fetching import Fetcher
from mendgate.operations.index.queries import Index
from mendgate.operations.index.summary import Row, what_was_done
from mendgate.records.envelope import Position
from mendgate.records.names import Reason, Route
from mendgate.records.resolution import Identity, Resolution
from mendgate.records.topology import REPAIR
from mendgate.values.times import iso_time, read_time

_ENDS = (Route.REPAIRED, Route.PARTIAL_SALVAGE, Route.TOOL_FALLBACK)


@dataclass(frozen=True, slots=True)
class SettledCopy:
    """What became of another copy of a held failure."""

    what: str
    time: str
    sent_to: str | None

    def __str__(self) -> str:
        where = f", and sent to {self.sent_to}" if self.sent_to else ""
        return (
            f"Another copy of this failure was {self.what} at {self.time}{where}. "
            "This one can only be closed: reject or discard it."
        )


def identity_of(held: Held) -> Identity | None:
    if (failure := held.failure) is None:
        return None
    names = copy_names(held.result["id"], failure)
    return {"names": names, "restarts": len(failure.restarts), "length": len(failure.history or ())}


class Copies:
    """For one pass over some records. It asks the index once for all the copies of a failure."""

    def __init__(self, index: Index, fetcher: Fetcher, policy: Policy) -> None:
        self.index, self.fetcher, self.policy = index, fetcher, policy
        self._resolutions, self._steps = cache(index.resolutions_of), cache(index.steps)

    def settled(self, row: Row, own: Identity | None) -> SettledCopy | None:
        """The latest word on any other copy."""
        if own is None or row.resolution:
            return None
        found = [*islice(self._by_people(row, own), 1), *self._by_the_worker(row, own)]
        if erased_at := self.index.erased_at(own["names"]):
            found.append(SettledCopy("erased", erased_at, None))
        return max(found, key=lambda copy: copy.time, default=None)

    def _by_people(self, row: Row, own: Identity) -> Iterator[SettledCopy]:
        for found in self._resolutions(row.summary.id, own["names"][-1]):
            if "copy_sent_to" not in found and self._settles(found, row, own):
                what = f"{what_was_done(found, row.summary.tool is not None)} by {found['by']}"
                yield SettledCopy(what, found["time"], found["sent_to"])

    def _settles(self, found: Resolution, row: Row, own: Identity) -> bool:
        """A failure that was sent on may be held again, further on than the record that left."""
        theirs, sent_to = found.get("identity") or self._identity_at(found), found["sent_to"]
        if theirs is None:
            return row.time <= read_time(found["time"]) or sent_to in _ENDS
        if set(own["names"]).isdisjoint(theirs["names"]):
            return False
        if sent_to == REPAIR:
            return own["restarts"] <= theirs["restarts"]
        if sent_to == Route.REPAIR_RETRY:
            return (own["restarts"], own["length"]) <= (theirs["restarts"], theirs["length"])
        return True

    def _identity_at(self, found: Resolution) -> Identity | None:
        """For a stored resolution that states none. None if its record has been purged."""
        at = Position(found["topic"], found["partition"], found["offset"])
        row = self.index.at(at)
        record = self.fetcher.fetch([row.stored_at]).get(row.stored_at) if row else None
        return identity_of(read_held(at, record, self.policy)) if record else None

    def _by_the_worker(self, row: Row, own: Identity) -> Iterator[SettledCopy]:
        places = self._steps(row.summary.id, _ENDS)
        for record in self.fetcher.fetch(places).values() if places else ():
            entry = read_result(record.value)
            if entry is None or "resolution" in entry:
                continue
            # An entry without its payload has only the id to go by. No copy of a failure that is
            # held for the producer's own rule would have been accepted.
            names = [] if row.summary.reason == Reason.UNVERIFIABLE_ERROR else own["names"]
            if failure := known(entry["failure"], self.policy)[0]:
                names = copy_names(entry["id"], failure)
            if not set(own["names"]).isdisjoint(names):
                when = iso_time(record.timestamp)
                yield SettledCopy("settled by the worker", when, entry["route"])
