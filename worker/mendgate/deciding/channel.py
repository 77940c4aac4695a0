"""What a parent and its child say to each other. They take turns, one message at a time.

The parent sends a task, and the child its list of values. Before that, the child may send the name
of a schema that it wants from the registry. An answer that is an exception is raised on arrival.
"""

import pickle
import select
import socket
from contextlib import suppress
from typing import Any

PLACE_BYTES = 4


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
            message = pickle.load(self._reader)
        except (OSError, pickle.UnpicklingError):
            raise EOFError from None
        if isinstance(message, Exception):
            raise message
        return message

    def limit(self, seconds: float) -> None:
        """On the time for one message, once it has begun."""
        self._socket.settimeout(seconds)

    def close(self) -> None:
        with suppress(OSError):
            self._reader.close()
            self._socket.close()
