"""The payment trial's repairer and lookup. They send no key, as the gateway would honour none."""

import json
import os
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from mendgate import Lookup

_open = build_opener(ProxyHandler({})).open


def _address():
    return f"{os.environ['GATEWAY']}/v1/payment_intents"


def charge(task):
    with _open(_address(), urlencode(task.arguments).encode(), timeout=120) as reply:
        return json.load(reply)["id"]


def find(task):
    with _open(f"{_address()}?customer={task.arguments['customer']}", timeout=120) as reply:
        made = json.load(reply)["data"]
    return Lookup.happened(made[0]["id"]) if made else Lookup.did_not_happen()
