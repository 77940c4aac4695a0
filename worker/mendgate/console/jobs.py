"""An action that runs in a thread of its own, so that a page can say how far it has come."""

import secrets
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import wait

from cachetools import FIFOCache

from mendgate.errors import MendgateError, UnavailableError
from mendgate.gate.decide import describe_bug
from mendgate.operations.actions.progress import ActionRun, Handled, Tally
from mendgate.operations.actions.request import ActionRequest
from mendgate.operations.index.filters import Filter
from mendgate.operations.index.summary import Row
from mendgate.operations.queues import Queues
from mendgate.waiting import in_thread

_JOBS_KEPT, _DRY_RUNS_KEPT = 100, 30


class ActionJob:
    """After an outage it sends nothing more, but goes on until it knows what it did."""

    def __init__(
        self,
        queues: Queues,
        rows: Sequence[Row],
        request: ActionRequest,
        receipt: str,
        rate: float | None = None,
    ) -> None:
        self.id, self.request, self.run = receipt, request, ActionRun(receipt)
        self.first, self.total, self.recipients = rows[0], len(rows), queues.recipients
        self.tally = Tally()
        self.latest: Handled | None = None
        self.error: MendgateError | None = None
        self.work = in_thread(lambda: self._work(queues, rows, rate))

    @property
    def running(self) -> bool:
        return not self.work.done()

    @property
    def done(self) -> int:
        return self.tally.statuses["done"]

    @property
    def handled(self) -> int:
        return self.tally.statuses.copy().total()

    def _work(self, queues: Queues, rows: Sequence[Row], rate: float | None) -> None:
        try:
            self._count(queues.act(rows, self.request, rate, self.run))
        except MendgateError as error:
            self.error = error
        except Exception as error:
            self.error = UnavailableError(describe_bug(error))
        while self.run.unconfirmed and not queues.stopping.is_set():
            try:
                self._count(queues.confirm(self.run))
                self.run.unconfirmed = ()
            except MendgateError:
                queues.stopping.wait(1)

    def _count(self, outcomes: Iterable[Handled]) -> None:
        for self.latest in outcomes:
            self.tally.add([self.latest])


class Jobs:
    """The recent jobs, and the records of the dry runs that may yet be confirmed."""

    def __init__(self) -> None:
        self._jobs, self._lock = dict[str, ActionJob](), threading.Lock()
        self._dry_runs = FIFOCache[str, tuple[str, Filter]](_DRY_RUNS_KEPT)

    def within(self, queues: Queues) -> dict[str, ActionJob]:
        """Those of whose own view this one has every record."""
        jobs, covers = self._jobs.copy().items(), queues.index.covers
        return {name: job for name, job in jobs if all(map(covers, job.recipients or [None]))}

    def add(self, job: ActionJob) -> None:
        for old in [old for old in list(self._jobs.values()) if not old.running][:-_JOBS_KEPT]:
            self._jobs.pop(old.id, None)
        self._jobs[job.id] = job

    def offer(self, purpose: str, records: Filter) -> str:
        """The id under which this dry run can be confirmed."""
        with self._lock:
            self._dry_runs[job_id := secrets.token_hex(16)] = purpose, records
            return job_id

    def confirm(self, job_id: str, purpose: str, start: Callable[[Filter], ActionJob]) -> bool:
        """However often it is confirmed, it starts once. False if no such dry run is known."""
        with self._lock:
            if (offered := self._dry_runs.get(job_id)) and offered[0] == purpose:
                self.add(start(offered[1]))
                del self._dry_runs[job_id]
            return job_id in self._jobs

    def stop(self) -> None:
        for job in (jobs := list(self._jobs.values())):
            job.run.stop.set()
        wait([job.work for job in jobs])
