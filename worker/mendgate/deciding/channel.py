"""What a parent and its child say to each other. They take turns, one message at a time."""

import pickle
import select
import socket
from contextlib import suppress
from enum import IntEnum
from typing import Any

PLACE_BYTES = 4


class Says(IntEnum):
    """What a message holds, besides a task."""

    VALUE = 0
    ERROR = 1
    """An exception for the other side to raise."""
    REFERENCE = 2
    """The child asks for a schema of the registry."""


class Channel:
    """Both ends are this program, so pickle is safe. Raises EOFError once the other has gone."""

    def __init__(self, end: socket.socket) -> None:
        self._socket, self._reader = end, end.makefile("rb")
        self._poll = select.poll()
        self._poll.register(end, select.POLLIN)

    def send(self, message: object) -> None:
        try:
            self._socket.sendall(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
        except OSError:
            raise EOFError from None

    def has_message(self, seconds: float) -> bool:
        return bool(self._poll.poll(seconds * 1000))

    def receive(self) -> Any:
        try:
            return pickle.load(self._reader)
        except (OSError, pickle.UnpicklingError):
            raise EOFError from None

    def limit(self, seconds: float) -> None:
        """On the time for one message, once it has begun."""
        self._socket.settimeout(seconds)

    def close(self) -> None:
        with suppress(OSError):
            self._reader.close()
            self._socket.close()
