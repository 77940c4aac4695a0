"""Tell one recipient's webhook of the records that are held for it.

Each webhook has a role and a consumer group of its own, so one that is down delays no other. An
offset is committed only once the message about its record has been taken.
"""

import math
import threading
from dataclasses import replace
from itertools import islice

from mendgate.errors import MendgateError
from mendgate.operations.held import QUEUES, part_of, read_held
from mendgate.operations.webhooks import THREAD, Notice, WebhookSender, notice_of
from mendgate.records import headers
from mendgate.records.envelope import Incoming, Position
from mendgate.settings import Settings
from mendgate.settings.spelling import did_you_mean
from mendgate.settings.webhooks import OTHERS
from mendgate.worker.metrics import Metrics
from mendgate.worker.roles.base import Finished, Job, Role

_MOST_IN_A_MESSAGE = {"json": 1000, "slack": 20_000}
_MOST_WEIGHT = 50_000


class NotifyRole(Role):
    reads, writes = QUEUES, ()
    longest_job = math.inf
    """An endpoint that is down must not make the worker unready."""

    def __init__(self, recipient: str, settings: Settings, metrics: Metrics) -> None:
        self.name, self._recipient = f"notify-{recipient.casefold()}", recipient.casefold()
        self._settings, self._webhook = settings, settings.webhooks[recipient]
        self._served = {name.casefold() for name in settings.webhooks}
        failures = metrics.webhook_failures.labels(recipient)
        self._sender = WebhookSender(
            recipient, self._webhook, settings.console.address, failures.inc
        )
        self._untold: dict[Position | str, Notice] = {}
        self._missed: dict[tuple[str, int], range] = {}
        self._told_when_moved: set[Position] = set()
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._tell, name=THREAD, daemon=True)

    def missed(self, partition: tuple[str, int], offsets: range) -> None:
        """A record that a purge has moved is told of only if its first copy was never read."""
        if offsets:
            self._missed[partition] = offsets

    def start(self, job: Job) -> None:
        record, at = job.record, job.record.place
        job.record = Incoming(None, position=at)  # A burst's records need not stay in memory.
        if part_of(record)[0] > 1:
            return
        first = headers.before_moving(record)
        was, missed = first.place, self._missed.get((at.topic, at.partition), ())
        if was != at and (was.offset not in missed or was in self._told_when_moved):
            return
        self._told_when_moved |= {was} - {at}
        position = replace(was, topic=self._settings.topics.default[at.topic])
        held = read_held(position, first, self._settings.policy)
        recipient = (held.recipient or "").casefold()
        if (recipient if recipient in self._served else OTHERS) == self._recipient:
            notice = notice_of(held, self._settings.console.address)
            with self._changed:
                self._untold[at] = notice
                self._changed.notify()
            if self._thread.ident is None:
                self._thread.start()

    def finish(self, job: Job) -> Finished | None:
        return None if job.record.position in self._untold else Finished(())

    def drop(self, job: Job) -> None:
        with self._changed:
            self._untold.pop(job.record.position, None)

    def has_room(self, in_partition: int, in_all: int) -> bool:
        return in_all < _MOST_WEIGHT

    @property
    def busy(self) -> bool:
        return bool(self._untold) and not self._sender.failing and self._thread.is_alive()

    def stop(self) -> None:
        """What has been gathered is sent now, if the endpoint takes it at the first try."""
        self._sender.stopping.set()
        with self._changed:
            self._changed.notify()

    def _tell(self) -> None:
        stopping, most = self._sender.stopping, _MOST_IN_A_MESSAGE[self._webhook.format]
        while self._untold or not stopping.is_set():
            with self._changed:
                self._changed.wait_for(lambda: self._untold or stopping.is_set())
            stopping.wait(self._webhook.gather if len(self._untold) < most else 0)
            with self._changed:
                burst = dict(islice(self._untold.items(), most))
            if burst and not self._sender.deliver(list(burst.values())):
                return
            with self._changed:
                for at in burst:
                    self._untold.pop(at, None)


def notify_roles(settings: Settings, metrics: Metrics) -> list[Role]:
    """Raises MendgateError for a webhook that no record could reach."""
    named = [terms.recipient for terms in settings.policy.all_terms if terms.recipient]
    for name in settings.webhooks:
        if name.casefold() not in map(str.casefold, [*named, OTHERS]):
            raise MendgateError(
                f'There is a webhook for "{name}", but the policy names no such recipient.'
                f'{did_you_mean(name, named)} The webhook "{OTHERS}" is told of all other records.'
            )
    return [NotifyRole(name, settings, metrics) for name in settings.webhooks]
