"""A guarded refund whose calls are scripted and counted."""

from decimal import Decimal

import pytest
from pydantic import BaseModel

import mendgate
from mendgate import AttemptError, Held

LOST = TimeoutError("timed out")


class Refund(BaseModel):
    id: str
    amount: Decimal


class Bank:
    """Each call meets the next event: an exception, a function to run, or else success."""

    def __init__(self, *events):
        self.events, self.calls, self.keys = list(events), [], []

    def tool(self, client, **options):
        @client.tool(**{"key": ["order_id"], "one_request": True, **options})
        def refund(order_id: str, amount: Decimal = Decimal("19.99")) -> Refund:
            """Refund an order."""
            self.calls.append(amount)
            self.keys.append(mendgate.idempotency_key())
            event = self.events.pop(0) if self.events else None
            if isinstance(event, BaseException):
                raise event
            if event:
                event()
            return Refund(id=f"re_{len(self.calls)}", amount=amount)

        return refund


def refused(status, message="no", **more):
    return AttemptError(message, status=status, **more)


def held(function, *arguments):
    with pytest.raises(Held) as raised:
        function(*arguments)
    return raised.value


def records(stack, topic, failure_id):
    return [r.json for r in stack.read(topic) if r.header("mendgate-id") == failure_id]
