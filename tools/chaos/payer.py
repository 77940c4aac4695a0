"""The payment trial's repairer and lookup. They send no key, as the gateway would honour none."""

import os

import requests
from urllib3 import Retry

from mendgate import Lookup

_ONCE_MORE_AFTER_502 = Retry(
    1, read=False, allowed_methods=None, status_forcelist=[502], respect_retry_after_header=False
)


def _ask(method, **fields):
    with requests.Session() as session:
        session.trust_env = False
        session.mount("http://", requests.adapters.HTTPAdapter(max_retries=_ONCE_MORE_AFTER_502))
        address = f"{os.environ['GATEWAY']}/v1/payment_intents"
        reply = session.request(method, address, timeout=120, **fields)
        reply.raise_for_status()
        return reply.json()


def charge(task):
    return _ask("POST", data=task.arguments)["id"]


def find(task):
    made = _ask("GET", params={"customer": task.arguments["customer"]})["data"]
    return Lookup.happened(made[0]["id"]) if made else Lookup.did_not_happen()
