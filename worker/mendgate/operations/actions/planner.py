"""From a held record and a person's request to the records that carry it out."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from mendgate.gate.decide import Catalogue, Subject
from mendgate.gate.publication import Publisher
from mendgate.operations.actions import approvals
from mendgate.operations.actions.drafts import Draft, RefusedError, schema_for
from mendgate.operations.actions.request import CLOSINGS, VERBS, ActionRequest
from mendgate.operations.actions.restarts import restarted
from mendgate.operations.actions.state_lock import STATE_PARTITION
from mendgate.operations.copies import SettledCopy, identity_of
from mendgate.operations.held import Held
from mendgate.records import headers
from mendgate.records.envelope import Outgoing
from mendgate.records.names import Route
from mendgate.records.resolution import Resolution, state_key
from mendgate.records.result import VERSION, Result
from mendgate.records.signing import signed
from mendgate.records.topology import REPAIR, STATE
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
        result, schema_version, back = None, None, None
        if request.action in ("approve", "edit"):
            result, schema_version, request = _reviewed(held, request, now, catalogue)
        if result and result["route"] == Route.REPAIR_RETRY and self.signing_key:
            # It was held under another key, or none, and its result must not be dead-lettered.
            result["failure"] = signed(self.signing_key, result["failure"] or {})
        if not result and request.action not in CLOSINGS:
            back = restarted(held, request, now, redrives, self.signing_key)
        resolution: Resolution = {
            "version": VERSION,
            "id": held.result["id"],
            "topic": held.queue,
            "partition": held.position.partition,
            "offset": held.position.offset,
            "held_at": iso_time(held.record.timestamp + 0.0004),  # Clear of a float's rounding.
            "reason_code": held.result["decision"]["reason_code"],
            "action": request.action,
            "sent_to": result["route"] if result else REPAIR if back else None,
            "by": request.by,
            "time": iso_time(now),
            "note": request.note,
            "receipt": receipt,
        }
        if identity := identity_of(held):
            resolution["identity"] = identity
        if copy and copy.sent_to:
            resolution["copy_sent_to"] = copy.sent_to
        if back and back.checked:
            resolution["checked"] = True
        settled = back.audited if back else result or held.result
        settled = {**settled, "resolution": resolution}
        outcome, audit = self.publisher.action(self.subject(held, now, schema_version), settled)
        output = outcome if result else back.record if back else None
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


def _reviewed(
    held: Held, request: ActionRequest, now: float, catalogue: Catalogue
) -> tuple[Result | None, str | None, ActionRequest]:
    """The result to publish and the schema that it passed, or a request with checked arguments."""
    if held.intact:
        raise RefusedError("The record holds no result, so it can only be retried or rejected.")
    if request.action == "approve":
        version, schema = schema_for(held, catalogue)
        return approvals.approved(held, request, schema, now), version, request
    if request.as_result:
        return approvals.reported(held, request), None, request
    draft = Draft(held, catalogue)
    value = draft.checked(request.edited, new_fields=request.new_fields, via=request.via)
    result = None if held.is_call else approvals.edited(held, draft.value, value, request.by)
    return result, draft.schema_version, replace(request, edited=value)
