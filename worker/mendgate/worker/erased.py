"""End the failures that were erased on their way. No role decides, repairs or passes them on."""

import time
from dataclasses import dataclass

from mendgate.gate.identity import id_on
from mendgate.kafka.erasures import Erasures
from mendgate.records.envelope import Incoming, Outgoing
from mendgate.records.erasure import Dropped
from mendgate.records.result import VERSION, Source
from mendgate.records.topology import AUDIT
from mendgate.settings import Settings
from mendgate.values.exact import dumps
from mendgate.values.times import iso_time
from mendgate.worker.roles.base import Finished, Role


@dataclass
class ErasureCheck:
    erasures: Erasures
    role: Role
    settings: Settings
    _known: int = 0

    def has_news(self) -> bool:
        known, self._known = self._known, len(self.erasures.latest())
        return known < self._known

    def outcome(self, record: Incoming) -> Finished | None:
        """None unless it is erased."""
        if not (erased := self.erasures.erased):
            return None
        at = record.place
        topic = self.settings.topics.default.get(at.topic, at.topic)
        failure_id = id_on(topic, record, self.settings.policy)
        erasure = erased.of(failure_id, record.key, record.value)
        if not erasure or self.role.passes_over(record):
            return None
        entry = Dropped(
            version=VERSION,
            id=erasure["id"],
            time=iso_time(time.time()),
            rule="erased",
            source=Source(topic=at.topic, partition=at.partition, offset=at.offset),
        )
        return Finished([Outgoing(AUDIT, dumps(entry))])
