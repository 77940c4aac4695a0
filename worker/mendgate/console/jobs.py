"""An action on many records, which goes on after its page has loaded."""

import secrets
import threading
from collections.abc import Sequence

from mendgate.errors import MendgateError
from mendgate.gate.decide import describe_bug
from mendgate.operations.actions.request import ActionRequest
from mendgate.operations.index.summary import Row
from mendgate.operations.queues import Queues
from mendgate.operations.wording import Tally


class BulkJob:
    def __init__(
        self, queues: Queues, rows: Sequence[Row], request: ActionRequest, rate: float | None
    ):
        self.id, self.request = secrets.token_hex(8), request
        self.queue, self.total = rows[0].queue, len(rows)
        self.tally, self.stop = Tally(), threading.Event()
        self.trouble: str | None = None
        self.thread = threading.Thread(target=self._run, args=(queues, rows, rate), daemon=True)
        self.thread.start()

    @property
    def running(self) -> bool:
        return self.thread.is_alive()

    @property
    def handled(self) -> int:
        return self.tally.statuses.copy().total()

    def _run(self, queues: Queues, rows: Sequence[Row], rate: float | None) -> None:
        try:
            self.tally.add(queues.act(rows, self.request, rate, self.stop))
        except Exception as error:
            self.trouble = str(error) if isinstance(error, MendgateError) else describe_bug(error)
