"""The held records of one set of topics: find them, read them and act on them."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Self

from mendgate.catalogue import open_catalogue
from mendgate.deciding.child import ChildDecider
from mendgate.errors import MendgateError
from mendgate.gate.decide import Catalogue, Subject
from mendgate.gate.publication import Publisher
from mendgate.kafka.cluster import REQUEST_SECONDS, Cluster
from mendgate.kafka.confirmed import ConfirmedWriter
from mendgate.operations.actions.drafts import RefusedError, in_time
from mendgate.operations.actions.fields import Offer, offer_for
from mendgate.operations.actions.planner import Plan, Planner
from mendgate.operations.actions.progress import ActionRun, Handled
from mendgate.operations.actions.request import ActionRequest, require_name
from mendgate.operations.actions.state_lock import StateLock
from mendgate.operations.copies import Copies, SettledCopy, identity_of
from mendgate.operations.held import QUEUES, Held, read_entry, read_held
from mendgate.operations.index.catch_up import LiveIndex, Progress
from mendgate.operations.index.fetching import Fetcher
from mendgate.operations.index.filters import milliseconds
from mendgate.operations.index.hops import link_of
from mendgate.operations.index.queries import Index
from mendgate.operations.index.summary import Row
from mendgate.records import topology
from mendgate.records.envelope import Incoming, Outgoing, Position
from mendgate.records.resolution import Queue
from mendgate.records.result import AuditEntry, Result
from mendgate.settings import Settings
from mendgate.values.text import quote

BATCH = 500
BATCH_BYTES = 8 << 20
_GONE = "It is no longer on its topic."
_UNCHECKED = "The value cannot be checked against its schema."


class Queues:
    __slots__ = ("__dict__", "recipients")
    """A view from `limited_to` has its own recipients, and shares all else."""

    def __init__(self, settings: Settings, cluster: Cluster | None = None) -> None:
        self.settings, self.cluster = settings, cluster or Cluster(settings)
        self.recipients: frozenset[str] | None = None
        self.stopping = threading.Event()
        """Ends a catch-up, and any action that was given no `ActionRun` of its own."""
        self.live = LiveIndex(self.cluster, self.stopping)
        self.fetcher = Fetcher(self.cluster)
        self._writing, self._renewing = threading.Lock(), threading.Lock()

    def limited_to(self, recipients: frozenset[str] | None) -> "Queues":
        """A view with only the records that were held for these recipients. None is all."""
        view = Queues.__new__(Queues)
        view.__dict__, view.recipients = self.__dict__, recipients
        return view

    @property
    def index(self) -> Index:
        return Index(self.live.index.database, self.recipients)

    @cached_property
    def catalogue(self) -> Catalogue:
        return open_catalogue(self.settings)

    @cached_property
    def decider(self) -> ChildDecider:
        return ChildDecider(self.settings, self.catalogue)

    def catch_up(self, progress: Progress | None = None) -> None:
        self._current().catch_up(progress)

    def catch_up_audit(self, progress: Progress | None = None) -> None:
        """The state comes first, since it tells which entries are erased."""
        self.catch_up(progress)
        self.live.audit.catch_up(progress)

    def find(self, queue: Queue, reference: str) -> Row:
        """The record at a position, or with an id: the open one, or else the latest."""
        rows = [row for row in self.index.with_id(reference) if row.queue == queue]
        if (row := self.at(reference)) and row.queue == queue:
            return row
        waiting = [row for row in rows if not row.resolution]
        if len(waiting) > 1:
            places = ", ".join(str(row.position) for row in waiting[:5])
            raise MendgateError(
                f"{len(waiting)} open records have the id {quote(reference)}. Name one by its "
                f"position ({places}), or all of them with --id."
            )
        if not rows:
            other = row or next(iter(self.index.with_id(reference)), None)
            hint = f" There is one on {other.queue}." if other else ""
            raise MendgateError(f"No record on {queue} is {quote(reference)}.{hint}")
        return (waiting or rows)[-1]

    def at(self, written: str) -> Row | None:
        position = Position.parse(written)
        possible = position and position.topic in QUEUES and position.offset < 1 << 63
        return self.index.at(position) if position and possible else None

    def read(self, row: Row, reveal_to: str | None = None) -> Held:
        """With `reveal_to` it has its values, once the audit has it that this person looked."""
        ((_, held),) = self.read_all([row])
        if held is None:
            raise MendgateError(f"{row.position} is no longer on its topic.")
        if reveal_to is not None and held.mask.withholds:
            self.record_reveal(self._planner.subject(held, time.time()), held.result, reveal_to)
        return replace(held, revealed=reveal_to is not None)

    def read_all(self, rows: Sequence[Row]) -> Iterator[tuple[Row, Held | None]]:
        policy, declared = self.settings.policy, self.live.declared
        for start in range(0, len(rows), BATCH):
            batch = rows[start : start + BATCH]
            found = self._records_of(batch)
            for row in batch:
                record = found.pop(row.position, None)
                if record is None or milliseconds(record.timestamp) != milliseconds(row.time):
                    yield row, None
                else:
                    yield row, read_held(row.position, record, policy, declared)

    def _records_of(self, rows: Sequence[Row]) -> dict[Position, Incoming]:
        """One that is missing may have been moved since its row was read."""
        fetched = self.fetcher.fetch(row.stored_at for row in rows)
        found = {row.position: fetched[row.stored_at] for row in rows if row.stored_at in fetched}
        if missing := [row for row in rows if row.position not in found]:
            self.catch_up()
            now = ((self.index.at(row.position), row.stored) for row in missing)
            found |= self._records_of([row for row, was in now if row and row.stored > was])
        return found

    def audit_of(self, failure_id: str) -> list[AuditEntry]:
        """Unmasked. Two teams may use one id, so a view has only the failures held for its own."""
        records = self.fetcher.fetch(self.index.steps(failure_id))
        places = sorted(records, key=lambda position: (position.partition, position.offset))
        entries = [entry for at in places if (entry := read_entry(records[at].value))]
        if self.recipients is None:
            return entries
        held = [entry for entry in entries if self.index.covers(entry["recommended_recipient"])]
        own = {link_of(entry).first_failure for entry in held} - {None}
        return [
            entry
            for entry in entries
            if entry in held
            or (entry["recommended_recipient"] is None and link_of(entry).first_failure in own)
        ]

    def settled_copy(self, row: Row, held: Held) -> SettledCopy | None:
        """What the worker has settled shows only as far as the audit has been caught up."""
        return self._copies().settled(row, identity_of(held))

    def record_reveal(self, subject: Subject, result: Result, by: str) -> None:
        require_name(by)
        self.publish(self._planner.publisher.reveal(subject, result, by))

    def publish(self, record: Outgoing) -> None:
        """Write one record that needs no transaction. Raises UnavailableError."""
        ConfirmedWriter(self.cluster, REQUEST_SECONDS).write(record)

    def act(
        self,
        rows: Sequence[Row],
        request: ActionRequest,
        rate: float | None = None,
        run: ActionRun | None = None,
    ) -> Iterator[Handled]:
        """Each outcome is yielded once it is committed. `rate` is in records a second.

        If it raises and `run.unconfirmed` is not empty, `confirm` tells what became of those.
        """
        vars(self).pop("_planner", None)  # A topic's size limit may have been raised since.
        size = min(max(int(rate), 1), BATCH) if rate else BATCH
        run, due = run or ActionRun(stop=self.stopping), time.monotonic()
        for start in range(0, len(rows), size):
            if run.stop.wait(max(due - time.monotonic(), 0)):
                return
            due = time.monotonic() + (size / rate if rate else 0)
            plans: list[tuple[Row, Plan]] = []
            weight = 0
            for row, plan in self._plans(rows[start : start + size], request, run):
                if isinstance(plan, Handled):
                    yield plan
                    continue
                plans.append((row, plan))
                weight += sum(record.size for record in plan.records)
                if weight > BATCH_BYTES:
                    yield from self._commit(plans, run)
                    plans, weight = [], 0
            yield from self._commit(plans, run)

    def confirm(self, run: ActionRun) -> list[Handled]:
        """The outcomes of the unconfirmed records that are resolved. The others are open."""
        self.end_open_writes()
        found = ((row, self.live.index.resolution(row)) for row in run.unconfirmed)
        return [run.outcome(row, resolution) for row, resolution in found if resolution]

    def end_open_writes(self) -> None:
        """Afterwards no earlier commit can take effect, a killed command's included."""
        with self._writing:
            self._state_lock.settle(self._current().state.catch_up)

    def write_once(self, unwritten: Callable[[], Sequence[Outgoing]]) -> None:
        """Under the lock on the state, until `unwritten` has nothing left."""
        with self._writing:
            self._state_lock.write(self.live.state.catch_up, unwritten, lambda: True)

    def dry_run(self, rows: Sequence[Row], request: ActionRequest) -> Iterator[Handled]:
        """A dry run. For a failure that goes back to the gate, it tells the gate's decision."""
        for row, plan in self._plans(rows, request, ActionRun()):
            if self.stopping.is_set():
                return
            if isinstance(plan, Handled):
                yield plan
            elif (back := plan.output) and back.topic == topology.REPAIR:
                result = self.decider.decide(Incoming(back.value, back.headers, back.key)).result
                yield Handled(row, "done", result["route"], result["decision"]["reason_code"])
            else:
                yield Handled(row, "done", plan.resolution["sent_to"])

    def offer(self, held: Held) -> Offer:
        return in_time(self.decider, [partial(offer_for, held)], _UNCHECKED)[0]

    def plan(
        self, held: Held, request: ActionRequest, receipt: str = "", copy: SettledCopy | None = None
    ) -> Plan:
        """Raises RefusedError."""
        earlier = [] if held.failure else self.index.resolutions_of(held.result["id"], "")
        redrives = sum(done["action"] == "redrive" for done in earlier)
        work = partial(self._planner.plan, held, request, time.time(), receipt, redrives, copy)
        if request.action in ("approve", "edit"):  # No other action runs a schema.
            return in_time(self.decider, [work], _UNCHECKED)[0]
        return work(self.catalogue)

    def _plans(
        self, rows: Sequence[Row], request: ActionRequest, run: ActionRun
    ) -> Iterator[tuple[Row, Plan | Handled]]:
        self.catch_up_audit()
        copies = self._copies()
        for row, held in self.read_all(list({row.position: row for row in rows}.values())):
            try:
                copy = copies.settled(row, identity_of(held)) if held else None
                # Asked after the copies, or its own resolution could pass for that of a copy.
                if found := row.resolution or self.index.resolution(row):
                    yield row, run.outcome(row, found)
                elif held is None:
                    raise RefusedError(_GONE)
                else:
                    yield row, self.plan(held, request, run.receipt, copy)
            except RefusedError as error:
                yield row, Handled(row, "refused", message=str(error), errors=error.errors)

    def _commit(self, plans: list[tuple[Row, Plan]], run: ActionRun) -> Iterator[Handled]:
        if not plans:
            return
        live, outcomes = self._current(), dict[Position, Handled]()

        def unwritten() -> list[Outgoing]:
            copies = self._copies()
            for row, plan in plans:
                if found := live.index.resolution(row):
                    outcomes[row.position] = run.outcome(row, found)
                elif live.index.is_erased(row.summary.id, row.owner):
                    outcomes[row.position] = Handled(row, "refused", message="It has been erased.")
                elif copy := _overtaken_by(copies, row, plan):
                    # If its own resolution has only just come, that has passed for a copy's.
                    own = live.index.resolution(row)
                    refused = Handled(row, "refused", message=str(copy))
                    outcomes[row.position] = run.outcome(row, own) if own else refused
            left = [plan for row, plan in plans if row.position not in outcomes]
            return [] if run.stop.is_set() else [r for p in _one_copy_each(left) for r in p.records]

        def may_commit() -> bool:
            # They are listed before the stop is looked at, so whoever stops it cannot miss them.
            run.unconfirmed = [row for row, _ in plans]
            return not run.stop.is_set()

        with self._writing:
            self._state_lock.write(live.state.catch_up, unwritten, may_commit)
        in_doubt = run.unconfirmed and len(outcomes) < len(plans)
        yield from self.confirm(run) if in_doubt else outcomes.values()
        run.unconfirmed = ()

    def _copies(self) -> Copies:
        """A copy counts whoever it was held for, or a call could be made twice."""
        return Copies(self.live.index, self.fetcher, self.settings.policy)

    def _current(self) -> LiveIndex:
        with self._renewing:
            if self.live.outdated:
                old, self.live = self.live, LiveIndex(self.cluster, self.stopping)
                old.close()
            return self.live

    @cached_property
    def _planner(self) -> Planner:
        written = topology.written_by("operator")
        self.cluster.require(written)
        publisher = Publisher(self.cluster.limits(written), self.settings.policy.version)
        return Planner(publisher, self.cluster.names, self.settings.policy.signing_key)

    @cached_property
    def _state_lock(self) -> StateLock:
        limits = {**self._planner.publisher.limits, **self.cluster.limits(QUEUES)}
        return StateLock(self.cluster, min(limits.values()))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.stopping.set()
        with self._writing:
            if "_state_lock" in vars(self):
                self._state_lock.close()
        if "decider" in vars(self):
            self.decider.close()
        self.live.close()
        self.fetcher.close()
        self.index.database.close()


def _one_copy_each(plans: list[Plan]) -> Iterator[Plan]:
    """A second copy waits for the next commit, and then meets the first one's resolution."""
    taken: set[str] = set()
    for plan in plans:
        sends = plan.resolution["sent_to"] and plan.resolution.get("identity")
        if taken.isdisjoint(names := sends["names"] if sends else ()):
            taken.update(names)
            yield plan


def _overtaken_by(copies: Copies, row: Row, plan: Plan) -> SettledCopy | None:
    """A copy that was settled since the plan was made, unless the plan agrees with it."""
    own = plan.resolution
    copy = copies.settled(row, own.get("identity"))
    agrees = copy and not own["sent_to"] and bool(copy.sent_to) == ("copy_sent_to" in own)
    return None if agrees else copy
