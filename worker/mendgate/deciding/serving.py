"""The child's side: open the catalogue, then run one task after another."""

import gc
import importlib.util
import mmap
import os
import signal
import socket
import sys
import time
from contextlib import suppress
from typing import Any, NoReturn

from mendgate.catalogue import open_catalogue
from mendgate.deciding.channel import PLACE_BYTES, Channel
from mendgate.deciding.tasks import Setup
from mendgate.errors import MendgateError, UnavailableError
from mendgate.gate.decide import describe_bug
from mendgate.records.names import Reason, UnusableError
from mendgate.schema import Schema, compile_schema

_REMEMBER_SECONDS = 1


def serve(end: int, lifeline: int, shared: int) -> NoReturn:
    _follow_parent(lifeline)
    # Standard input and output may hold a command's records, which a validator must not touch.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    channel = Channel(socket.socket(fileno=end))
    with suppress(EOFError):
        if setup := _open(channel, memoryview(mmap.mmap(shared, PLACE_BYTES)).cast("i")):
            gc.set_threshold(50_000)
            gc.freeze()
            while True:
                channel.send(_run(setup, *channel.receive()))
    os._exit(0)


def _follow_parent(lifeline: int) -> None:
    """When the pipe's other end closes, Linux ends this process, whatever it is doing."""
    import fcntl

    signal.signal(signal.SIGIO, signal.SIG_DFL)
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    # A service manager signals every process, and the parent still has work to finish.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)


def _open(channel: Channel, place: memoryview) -> Setup | None:
    settings, folder, module_files = channel.receive()
    try:
        os.chdir(folder)
        for name, file in module_files.items():
            _import_from(name, file)
        catalogue = open_catalogue(settings, _ParentsRegistry(channel))
    except Exception as error:
        cause = str(error) if isinstance(error, MendgateError) else describe_bug(error)
        channel.send(UnavailableError(f"The deciding process cannot start: {cause}"))
        return None
    channel.send([])
    return Setup(settings, catalogue, place)


def _import_from(name: str, file: str) -> None:
    """pytest can load a module from a file that no import would find."""
    with suppress(ImportError):
        importlib.import_module(name)
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, file)
        assert spec and spec.loader
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


def _run(setup: Setup, task: Any, items: list[Any]) -> object:
    try:
        return task(setup, items)
    except MendgateError as error:
        return error
    except Exception as error:
        return UnusableError(Reason.INTERNAL_ERROR, describe_bug(error))


class _ParentsRegistry:
    """The parent asks the registry, so its waits are on no record's clock.

    Its cache, which carries a worker through an outage, also outlives this process.
    """

    def __init__(self, channel: Channel) -> None:
        self._channel, self._forget_at = channel, 0.0
        self._found: dict[str, tuple[str, Schema]] = {}

    def find(self, reference: str) -> tuple[str, Schema]:
        if time.monotonic() > self._forget_at:
            self._found, self._forget_at = {}, time.monotonic() + _REMEMBER_SECONDS
        if reference not in self._found:
            self._channel.send(reference)
            name, document = self._channel.receive()
            self._found[reference] = name, compile_schema(document)
        return self._found[reference]
