"""From a held record and a person's request to the records that carry it out."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from mendgate.gate.decide import Catalogue, Subject
from mendgate.gate.publication import Publisher
from mendgate.operations.actions import approvals, sending_back
from mendgate.operations.actions.drafts import Draft, RefusedError, schema_for
from mendgate.operations.actions.request import CLOSINGS, VERBS, ActionRequest
from mendgate.operations.actions.restarts import restarted
from mendgate.operations.actions.state_lock import STATE_PARTITION
from mendgate.operations.copies import SettledCopy, identity_of
from mendgate.operations.held import Held
from mendgate.records import headers
from mendgate.records.envelope import Outgoing
from mendgate.records.resolution import Resolution, state_key
from mendgate.records.result import VERSION, Result
from mendgate.records.topology import STATE
from mendgate.values.exact import dumps
from mendgate.values.times import iso_time


@dataclass(frozen=True, slots=True)
class Plan:
    resolution: Resolution
    output: Outgoing | None
    records: list[Outgoing]
    """All that one transaction must hold: the output, the audit entry and the resolution."""


@dataclass(frozen=True, slots=True)
class Planner:
    publisher: Publisher
    names: Mapping[str, str]
    """Each topic's name on the cluster, by its default name."""
    signing_key: str | None = field(default=None, repr=False)

    def plan(
        self,
        held: Held,
        request: ActionRequest,
        now: float,
        receipt: str,
        redrives: int,
        copy: SettledCopy | None,
        catalogue: Catalogue,
    ) -> Plan:
        """Raises RefusedError."""
        if request.action not in VERBS[held.queue]:
            raise RefusedError(f"A record on {held.queue} takes {' or '.join(VERBS[held.queue])}.")
        if copy and request.action not in CLOSINGS:
            raise RefusedError(str(copy))
        result, output, schema_version = self._effect(held, request, now, redrives, catalogue)
        resolution: Resolution = {
            "version": VERSION,
            "id": held.result["id"],
            "topic": held.queue,
            "partition": held.position.partition,
            "offset": held.position.offset,
            "held_at": iso_time(held.record.timestamp + 0.0004),  # Clear of a float's rounding.
            "reason_code": held.result["decision"]["reason_code"],
            "action": request.action,
            "sent_to": result["route"] if result else output.topic if output else None,
            "by": request.by,
            "time": iso_time(now),
            "note": request.note,
            "receipt": receipt,
        }
        if identity := identity_of(held):
            resolution["identity"] = identity
        if copy and copy.sent_to:
            resolution["copy_sent_to"] = copy.sent_to
        settled: Result = {**(result or held.result), "resolution": resolution}
        if output:
            settled = sending_back.checked(held, request, output, settled, now)
        outcome, audit = self.publisher.action(self.subject(held, now, schema_version), settled)
        output = outcome if result else output
        if output and output.size > self.publisher.limits[output.topic]:
            raise RefusedError(
                f'It needs {output.size:,} bytes on "{self.names[output.topic]}", which takes '
                f"{self.publisher.limits[output.topic]:,}. Raise that topic's max.message.bytes."
            )
        marks = headers.replace((), {headers.ID: resolution["id"]})
        state = Outgoing(STATE, dumps(resolution), marks, state_key(resolution), STATE_PARTITION)
        return Plan(resolution, output, [*filter(None, [output]), audit, state])

    def subject(self, held: Held, now: float, schema_version: str | None = None) -> Subject:
        """What the audit says that an action was about."""
        source = replace(held.position, topic=self.names[held.queue])
        record = replace(held.record, position=source)
        return Subject(record, held.terms, now, failure=held.failure, schema_version=schema_version)

    def _effect(
        self, held: Held, request: ActionRequest, now: float, redrives: int, catalogue: Catalogue
    ) -> tuple[Result | None, Outgoing | None, str | None]:
        """A result to publish or a failure to send back, and the schema that was checked."""
        if request.action in CLOSINGS:
            return None, None, None
        if request.action in ("retry", "redrive"):
            return None, restarted(held, request, now, redrives, self.signing_key), None
        if held.intact:
            raise RefusedError("The record holds no result, so it can only be retried or rejected.")
        if request.action == "approve":
            version, schema = schema_for(held, catalogue)
            return approvals.approved(held, request, schema, now), None, version
        if request.as_result:
            return approvals.reported(held, request), None, None
        draft = Draft(held, catalogue)
        if held.is_call:
            arguments = draft.arguments(request)
            back = restarted(held, request, now, redrives, self.signing_key, arguments)
            return None, back, draft.schema_version
        return approvals.edited(held, request, draft), None, draft.schema_version
