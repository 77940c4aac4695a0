"""An agent of the agents trial: it pays the orders that it reads, and prints how each has ended."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import requests

import mendgate
from tools.chaos import payer

_AT_ONCE = 12


def charge(customer: str, amount: int) -> str:
    return payer.charge(SimpleNamespace(arguments={"customer": customer, "amount": amount}))


def ending(tool, order):
    while True:
        try:
            return {"paid": tool(order, 100)}
        except mendgate.Held as held:
            return {"held": str(held.ticket)}
        except (mendgate.ToolFailed, requests.RequestException) as error:
            return {"failed": type(error).__name__}
        except mendgate.DeliveryError:
            time.sleep(1)


def main(guarded):
    with mendgate.Client() as client, ThreadPoolExecutor(_AT_ONCE) as pool:
        plain = looked_up = charge
        if guarded:
            plain = client.tool(key="customer", one_request=True)(charge)
            named = {"name": "charge-with-lookup", "lookup": payer.find}
            looked_up = client.tool(key="customer", one_request=True, **named)(charge)

        def pay(order):
            end = ending(looked_up if int(order[1:]) % 2 else plain, order)
            sys.stdout.write(json.dumps({"order": order, **end}) + "\n")
            sys.stdout.flush()

        list(pool.map(pay, sys.stdin.read().split()))


if __name__ == "__main__":
    main(guarded=sys.argv[1] == "guarded")
