"""The parent's side: hand a child whole lists, and still know which item overran or killed it."""

import os
import sys
import threading
import time
from collections.abc import Callable
from operator import sub
from pathlib import Path
from typing import Any, TypeAlias

from mendgate.deciding.decider import Decider
from mendgate.deciding.process import Process
from mendgate.deciding.tasks import Instead, Item, Task, Value
from mendgate.errors import StoppedError, UnavailableError
from mendgate.gate.decide import Catalogue, Interruption
from mendgate.records.names import UnusableError
from mendgate.settings import Settings

_TICK_SECONDS = 0.1
_START_SECONDS = 120
_MESSAGE_SECONDS = 60
_CLOCK_FACTOR = 6
"""A busy machine stretches work that is within its processor time. A blocked call uses none."""


_Limits: TypeAlias = Callable[[float, float, float], Interruption | None]
"""Whether to end an item, given its seconds on the clock and the processor, and its megabytes."""


class _LostError(Exception):
    """The child was too slow, or has gone, with this item in hand."""

    def __init__(self, index: int, interruption: Interruption) -> None:
        self.index, self.interruption = index, interruption


class ChildDecider(Decider):
    """One process at a time, started when it is needed. Threads take turns with it."""

    def __init__(self, settings: Settings, catalogue: Catalogue) -> None:
        super().__init__(settings, catalogue)
        self._opening = (settings, Path.cwd(), _module_files(settings))
        self._import_path = [str(Path(entry).absolute()) for entry in sys.path]
        self._process: Process | None = None
        self._is_open = self._closed = False
        self._turn = threading.Lock()

    @property
    def pid(self) -> int:
        """0 while there is no process."""
        return process.pid if (process := self._process) else 0

    def start(self) -> None:
        """Ahead of need, without waiting for it. Raises UnavailableError."""
        if self._process is None and os.name == "posix":
            try:
                self._process, self._is_open = Process(self._import_path), False
            except OSError as error:
                cause = error.strerror
                raise UnavailableError(f"The deciding process cannot start: {cause}.") from None

    def close(self) -> None:
        self._closed = True  # A thread that waits for the child sees this within a tick.
        with self._turn:
            self._end()

    def _some(
        self, task: Task[Item, Value], items: list[Item], instead: Instead[Item, Value]
    ) -> list[Value]:
        if os.name != "posix":  # Windows cannot hand a child its descriptors.
            return super()._some(task, items, instead)
        with self._turn:
            return self._recovering(task, items, instead)

    def _recovering(
        self, task: Task[Item, Value], items: list[Item], instead: Instead[Item, Value]
    ) -> list[Value]:
        try:
            return self._exchange(task, items)
        except _LostError as lost:
            index, interruption = lost.index, lost.interruption
        values: list[Value] = []
        while len(values) < index:  # Their values were lost with the process.
            values += self._recovering(task, items[len(values) : index], instead)
        if interruption.by == "crash":
            try:  # Something else may have killed it, so the item gets a new process to itself.
                self._end()
                return values + self._exchange(task, [items[index]])
            except _LostError as lost:
                interruption = lost.interruption
        return [*values, instead(items[index], interruption)]

    def _exchange(self, task: Task[Item, Value], items: list[Item]) -> list[Value]:
        process = self._opened()
        process.place[0] = 0
        try:
            return self._ask(process, (task, items), self._overrun)
        except _LostError:
            self._end()
            raise
        except EOFError:
            why = f"The deciding process crashed twice on this record ({self._end()})."
        except UnusableError as bug:
            why = str(bug)
        raise _LostError(process.place[0], Interruption("crash", why))

    def _opened(self) -> Process:
        if self._closed:
            raise StoppedError
        if self._process and self._process.channel.has_message(0):  # It died while it was idle.
            self._end()
        self.start()
        assert self._process
        if not self._is_open:
            try:
                self._process.channel.limit(_MESSAGE_SECONDS)
                self._ask(self._process, self._opening, _late_start)
            except (_LostError, EOFError):
                how = self._end()
                raise UnavailableError(f"The deciding process did not start ({how}).") from None
            except UnavailableError:
                self._end()
                raise
            self._is_open = True
        return self._process

    def _ask(self, process: Process, message: object, limits: _Limits) -> list[Any]:
        channel, index, waited = process.channel, 0, 0.0
        before = latest = process.usage()
        channel.send(message)
        while not self._closed:
            began = time.monotonic()
            if channel.has_message(_TICK_SECONDS):
                if isinstance(said := channel.receive(), list):
                    return said
                channel.send(self._look_up(said))
            elif process.place[0] != index:
                # The item began within the last tick, which is time enough to take much memory.
                megabytes, latest = latest[1], process.usage()
                index, waited, before = process.place[0], 0, (latest[0], megabytes)
            else:
                # A suspended machine has given the item no time, so a long tick counts short.
                waited += min(time.monotonic() - began, 2 * _TICK_SECONDS)
                latest = process.usage()
                if interruption := limits(waited, *map(sub, latest, before)):
                    raise _LostError(index, interruption)
        raise StoppedError

    def _overrun(self, clock: float, processor: float, memory: float) -> Interruption | None:
        seconds, megabytes = self.settings.decision_timeout, self.settings.decision_memory
        if processor >= seconds or clock >= _CLOCK_FACTOR * seconds:
            why = f"It ran out of time: deciding took over {seconds:g} s (decision_timeout)."
            return Interruption("time", why)
        if memory >= megabytes:
            why = f"It ran out of memory: deciding took over {megabytes} MB (decision_memory)."
            return Interruption("memory", why)
        return None

    def _look_up(self, reference: str) -> object:
        try:
            name, schema = self.catalogue.find(reference)
        except (UnusableError, UnavailableError) as error:
            return error
        return name, schema.document

    def _end(self) -> str:
        process, self._process = self._process, None
        return process.end() if process else ""


def _late_start(clock: float, *_: float) -> Interruption | None:
    return Interruption("time", "") if clock >= _START_SECONDS else None


def _module_files(settings: Settings) -> dict[str, str]:
    """Where this process found the modules of the user's models and normalisers."""
    normalisers = (t for terms in settings.policy.all_terms for t in terms.normalisers.values())
    files = {}
    for target in (*settings.schema_models.values(), *map(str, normalisers)):
        name = target.partition(":")[0]
        if file := getattr(sys.modules.get(name), "__file__", None):
            files[name] = file
    return files
