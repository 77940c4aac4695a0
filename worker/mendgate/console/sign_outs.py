"""The sessions that were signed out. Kafka keeps them, for other consoles and for a restart."""

import threading
import time
from concurrent.futures import Future

from mendgate.errors import MendgateError
from mendgate.operations.actions.state_lock import STATE_PARTITION
from mendgate.operations.queues import Queues
from mendgate.records.envelope import Outgoing
from mendgate.records.topology import STATE
from mendgate.values.exact import dumps
from mendgate.values.times import iso_time
from mendgate.waiting import in_thread


class SignOuts:
    """A session goes by a digest of its cookie, from which the cookie cannot be made."""

    def __init__(self, queues: Queues) -> None:
        self._queues, self._sessions = queues, set[str]()
        self.read = threading.Event()
        """Until it is set, a session from before this process may have been signed out."""

    def __contains__(self, session: str) -> bool:
        return session in self._sessions

    def refresh(self) -> None:
        """Call this when the index has caught up."""
        self._sessions.update(self._queues.index.sign_outs(time.time()))
        self.read.set()

    def add(self, session: str, until: float) -> Future[None]:
        """It counts here at once. The work ends when Kafka has it."""
        self._sessions.add(session)
        value = dumps({"signed_out": session, "until": iso_time(until)})
        record = Outgoing(STATE, value, (), f"signed-out-{session}".encode(), STATE_PARTITION)
        publishing = in_thread(lambda: self._publish(record))
        with self._queues.index.database.writing() as connection:
            connection.execute("INSERT OR IGNORE INTO sign_outs VALUES (?, ?)", (session, until))
        return publishing

    def _publish(self, record: Outgoing) -> None:
        while not self._queues.stopping.is_set():
            try:
                self._queues.publish(record)
                return
            except MendgateError:
                self._queues.stopping.wait(1)
