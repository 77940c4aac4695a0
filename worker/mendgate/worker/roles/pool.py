"""Threads for slow calls, so that the poll loop never waits on one."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue

from mendgate.errors import StoppedError, UnavailableError
from mendgate.worker.roles.base import Finished, Job, Role

_WINDOW_PER_THREAD = 16
_OUTAGE_SECONDS = 1


class Pool:
    """Unlike ThreadPoolExecutor's, its threads do not keep a stopping process alive."""

    def __init__(self, size: int) -> None:
        self._size, self._threads = size, 0
        self._queue: SimpleQueue[tuple[Future[Finished], Callable[[], Finished]]] = SimpleQueue()
        self._open: set[Future[Finished]] = set()
        self._full = False
        self._stopping = threading.Event()
        self._outages: dict[int, str] = {}

    def submit(self, work: Callable[[], Finished]) -> Future[Finished]:
        future: Future[Finished] = Future()
        self._open.add(future)
        future.add_done_callback(self._open.discard)
        self._queue.put((future, work))
        if self._threads < min(self._size, len(self._open)):
            self._threads += 1
            threading.Thread(target=self._serve, daemon=True).start()
        return future

    def has_room(self, weight: int) -> bool:
        """Reading stops at a full window and resumes at half, since each pause costs a refetch."""
        window = self._size * _WINDOW_PER_THREAD
        self._full = weight > window // 2 if self._full else weight >= window
        return not self._full

    @property
    def busy(self) -> bool:
        return bool(self._open)

    @property
    def paused(self) -> str | None:
        return next(iter(self._outages.copy().values()), None)

    def stop(self) -> None:
        self._stopping.set()
        for future in self._open.copy():
            future.cancel()

    def _serve(self) -> None:
        while True:
            future, work = self._queue.get()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(self._through_outages(work))
                except Exception as error:
                    future.set_exception(error)
                self._outages.pop(threading.get_ident(), None)

    def _through_outages(self, work: Callable[[], Finished]) -> Finished:
        while True:
            try:
                return work()
            except UnavailableError as error:
                self._outages[threading.get_ident()] = error.cause
            if self._stopping.wait(_OUTAGE_SECONDS):
                raise StoppedError


class PooledRole(Role):
    """A role whose `start` hands each job to the pool. A job that it skips has no records."""

    _pool: Pool

    def finish(self, job: Job) -> Finished | None:
        if (call := job.call) is None:
            return Finished([])
        if not call.done() or call.cancelled() or isinstance(call.exception(), StoppedError):
            return None
        return call.result()

    def has_room(self, in_partition: int, in_all: int) -> bool:
        return self._pool.has_room(in_all)

    @property
    def paused(self) -> str | None:
        return self._pool.paused

    @property
    def busy(self) -> bool:
        return self._pool.busy

    def stop(self) -> None:
        self._pool.stop()
