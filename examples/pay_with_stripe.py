"""Take a payment through Stripe, and leave its failures to mendgate. It is never made twice.

    export STRIPE_API_BASE=https://api.stripe.com STRIPE_API_KEY=sk_test_...
    python examples/pay_with_stripe.py ORDER CUSTOMER PAYMENT_METHOD CENTS

The worker runs from the repository's root, with this in mendgate.toml:

    repairer = "examples.pay_with_stripe:charge_again"

    [policy.tools.charge]
    lookup = "examples.pay_with_stripe:find_charge"
"""

import os
import sys
from typing import Any

import stripe

import mendgate


def _stripe() -> stripe.StripeClient:
    """stripe hides its own retries, so its refusals count only because each call has a key."""
    address = os.environ["STRIPE_API_BASE"]
    return stripe.StripeClient(
        os.environ["STRIPE_API_KEY"], base_addresses={"api": address}, max_network_retries=0
    )


def _receipt(intent: stripe.PaymentIntent) -> dict[str, Any]:
    return {"id": intent.id, "status": intent.status, "amount": intent.amount}


def charge(arguments: Any, key: str) -> dict[str, Any]:
    """The key goes into the metadata too, which is how `find_charge` knows the payment."""
    fields: Any = {**arguments, "confirm": True, "off_session": True, "metadata": {"key": key}}
    return _receipt(_stripe().v1.payment_intents.create(fields, {"idempotency_key": key}))


def charge_again(task: mendgate.RepairTask) -> dict[str, Any]:
    return charge(task.arguments, task.idempotency_key)


def find_charge(task: mendgate.RepairTask) -> mendgate.Lookup:
    """It lists the payments, since a search can lag behind them."""
    intents = _stripe().v1.payment_intents.list({"customer": task.arguments["customer"]})
    for intent in intents.auto_paging_iter():
        if "key" in intent.metadata and intent.metadata["key"] == task.idempotency_key:
            if intent.status == "succeeded":
                return mendgate.Lookup.happened(_receipt(intent))
            return mendgate.Lookup.cannot_tell(f"{intent.id} is {intent.status}.")
    # Should Stripe still be working on the first request, the retry's key keeps the two as one.
    return mendgate.Lookup.did_not_happen()


def main(order: str, customer: str, payment_method: str, cents: str) -> None:
    key = f"order-{order}"
    arguments = {
        "customer": customer,
        "payment_method": payment_method,
        "amount": int(cents),
        "currency": "eur",
    }
    try:
        print("paid", charge(arguments, key)["id"])
    except stripe.StripeError as error:
        with mendgate.Client() as client:
            ticket = client.report_call(
                "charge", error, arguments=arguments, id=order, idempotency_key=key
            )
            outcome = ticket.outcome()
        print(f"paid {outcome.value['id']}" if outcome.value else f"held {outcome.reason}")


if __name__ == "__main__":
    main(*sys.argv[1:])
