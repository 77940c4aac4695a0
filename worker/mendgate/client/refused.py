"""A published value that the application's own validators refuse goes back to a person."""

from dataclasses import replace
from typing import Any

from mendgate.adapters.objections import objection
from mendgate.client.failures import encode, given, json_schema
from mendgate.client.outcomes import Outcome, model_of
from mendgate.client.sending import DeliveryError, Sender
from mendgate.records import headers
from mendgate.records.envelope import Headers, Outgoing
from mendgate.records.names import Kind, Reason
from mendgate.records.topology import REPAIR
from mendgate.schema.pydantic_rules import as_faults
from mendgate.values.exact import dumps
from mendgate.values.times import iso_time

_OF_EARLIER_ANSWERS = ("history", "attempts", "attempts_allowed", "finish_reason")


def sent_back(invalid: Outcome[Any], schema: Any, carried: Headers, sender: Sender) -> Outcome[Any]:
    """It is then `held`. A tool's result stays `invalid`, since its call cannot be undone."""
    model = model_of(schema)
    if not (invalid.result and model) or headers.last(carried, headers.KIND) == Kind.TOOL_CALL:
        return invalid
    value, failure = invalid.result["value"], invalid.result["failure"]
    errors = [objection(f.message, f.path) for f in as_faults(model.objections(value), value)]
    reason = Reason.UNVERIFIABLE_ERROR
    # The time tells each refusal from the one before, while its copies stay one failure.
    why = f"The value of {iso_time(invalid.time.timestamp())} came back. {invalid.detail}"
    holds = [{**error, "held": reason} for error in ({"message": why}, *errors)]
    # A policy may have left the failure out of the result.
    fields = {**(failure or {"schema": json_schema(schema)}), **dict.fromkeys(_OF_EARLIER_ANSWERS)}
    fields |= {"id": invalid.id, "output": dumps(value).decode(), "errors": [*errors, *holds]}
    marks = headers.next_hop(carried, {headers.ATTEMPTS: None})
    try:
        sender.send(Outgoing(REPAIR, encode(given(**fields)), marks, invalid.key))
    except DeliveryError as error:
        return replace(invalid, delivery_error=error)
    return replace(invalid, status="held", reason=reason, by=None, result=None)
