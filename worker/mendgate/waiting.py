"""Work that runs elsewhere, and waits for it that a deadline or another thread can end."""

import asyncio
import concurrent.futures
import contextvars
import inspect
import math
import os
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import FIRST_COMPLETED, Future, InvalidStateError
from contextlib import suppress
from typing import Any, Generic, TypeVar

from mendgate.errors import MendgateError, StoppedError

_R = TypeVar("_R")
_INHERITED: list[object] = []

unfinished_threads = contextvars.ContextVar[set[Future[Any]] | None]("threads", default=None)
"""Set it to a set, and `in_thread` keeps there the work that has not ended."""


class _Outcome(Future[_R]):
    def result(self, timeout: float | None = None) -> _R:
        """Future would give None for an exception that is false, as one with a length can be."""
        if (error := self.exception(timeout)) is not None:
            raise error
        return super().result()


class Stop:
    """Once it is set, or `seconds` have passed, each of its waits raises StoppedError."""

    def __init__(self, seconds: float | None = None) -> None:
        self._set = Future[Any]()
        self._loop: asyncio.AbstractEventLoop | None = None
        self.end_after(seconds)

    def end_after(self, seconds: float | None) -> None:
        self._deadline = math.inf if seconds is None else time.monotonic() + seconds

    def set(self) -> None:
        with suppress(InvalidStateError):
            self._set.set_result(None)

    def is_set(self) -> bool:
        return self._set.done()

    async def for_task(self, work: Callable[[], _R]) -> _R:
        """Blocking work, for which this is set once the task that awaits it has gone.

        It has a thread of its own: asyncio's few shared threads would make slow calls queue.
        """
        self._loop = asyncio.get_running_loop()
        try:
            return await asyncio.wrap_future(in_thread(work))
        finally:
            self.set()

    def check(self) -> None:
        if self._set.done() or time.monotonic() >= self._deadline:
            raise StoppedError

    def sleep(self, seconds: float) -> None:
        if seconds:
            self._wait(seconds)
        self.check()

    def result(self, work: Future[_R]) -> _R:
        """Work that is given up is cancelled, if it can be."""
        try:
            while not work.done():
                self.check()
                self._wait(math.inf, work)
        finally:
            work.cancel()
        return work.result()

    def awaited(self, returned: Any) -> Any:
        """What a plain or async function gave. A task's async client lives on that task's loop."""
        if not inspect.isawaitable(returned):
            return returned
        loop = self._loop or background_loop()
        return self.result(asyncio.run_coroutine_threadsafe(self._await(returned), loop)).result()

    async def _await(self, returned: Awaitable[Any]) -> Future[Any]:
        """asyncio would replace a TimeoutError with a copy, and end its loop at a SystemExit."""
        ended = _Outcome[Any]()
        try:
            self.check()
            ended.set_result(await returned)
        except (Exception, SystemExit, KeyboardInterrupt) as error:
            ended.set_exception(error)
        finally:
            if inspect.iscoroutine(returned):
                returned.close()
        return ended

    def _wait(self, seconds: float, *works: Future[Any]) -> None:
        left = min(seconds, self._deadline - time.monotonic(), threading.TIMEOUT_MAX)
        concurrent.futures.wait([self._set, *works], max(left, 0), FIRST_COMPLETED)


def in_thread(work: Callable[[], _R]) -> Future[_R]:
    """In a thread of its own, with the caller's context variables. It can be left behind."""
    future = _Outcome[_R]()
    future.set_running_or_notify_cancel()
    if (unfinished := unfinished_threads.get()) is not None:
        unfinished.add(future)
        future.add_done_callback(unfinished.discard)

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    context = contextvars.copy_context()
    threading.Thread(target=context.run, args=(run,), name="mendgate-call", daemon=True).start()
    return future


class PerProcess(Generic[_R]):
    """A connection or a loop that is made on first use, and made anew after a fork."""

    def __init__(self, make: Callable[[], _R]) -> None:
        self._make = make
        self._made: dict[int, _R] = {}
        self._locks: dict[int, threading.Lock] = {}
        self._closed = False

    def __call__(self) -> _R:
        with self._locks.setdefault(process := os.getpid(), threading.Lock()):
            if self._closed:
                raise MendgateError("The client is closed.")
            if (made := self._made.get(process)) is None:
                # A parent's has no threads here, so using or freeing it would hang.
                _INHERITED.extend(self._made.values())
                made = self._made[process] = self._make()
            return made

    @property
    def current(self) -> _R | None:
        return self._made.get(os.getpid())

    def drop(self) -> _R | None:
        """The next use makes another."""
        return self._made.pop(os.getpid(), None)

    def close(self) -> _R | None:
        """The next use raises MendgateError. The caller releases what was made."""
        self._closed = True
        return self.drop()


@PerProcess
def background_loop() -> asyncio.AbstractEventLoop:
    """One for the process, since an async client's connections belong to one loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="mendgate-loop", daemon=True).start()
    return loop
