"""A payment gateway on loopback that counts its charges and honours no idempotency key.

It speaks as much of Stripe's API as creating and listing PaymentIntents takes.
"""

import json
import threading
from collections import Counter, defaultdict
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

_ERRORS = {
    "throttle": (429, "rate_limit_error", "rate_limit", "Too many requests in one second."),
    "unavailable": (503, "api_error", None, "Down for maintenance."),
    "decline": (402, "card_error", "card_declined", "Your card was declined."),
    "fail": (500, "api_error", None, "Something went wrong on our end."),
    "charge and fail": (500, "api_error", None, "Something went wrong on our end."),
    "charge and answer 503": (503, "api_error", None, "Service Unavailable"),
    "charge and answer 502": (502, "api_error", None, "Bad Gateway"),
}


class Gateway(ThreadingHTTPServer):
    """`script(customer, number)` says what that customer's request of that number meets.

    That is a key of `_ERRORS`, "charge", "charge and hang up" or "charge and garble". It may block.
    """

    request_queue_size = 256

    def __init__(self, script=lambda customer, number: "charge"):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.url = script, f"http://127.0.0.1:{self.server_port}"
        self.charges = defaultdict(list)
        """By customer."""
        self.keys = []
        self.requests = Counter()
        self.lock = threading.Lock()

    def charge(self, customer, amount, metadata=None):
        with self.lock:
            name = f"pi_{customer}_{len(self.charges[customer]) + 1}"
            made = {"id": name, "object": "payment_intent", "status": "succeeded"}
            self.charges[customer].append(made | {"amount": amount, "metadata": metadata or {}})
            return self.charges[customer][-1]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        gateway = self.server
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if "amount" not in form:  # Its sender was killed halfway.
            return
        customer = form["customer"]
        with gateway.lock:
            gateway.requests[customer] += 1
            gateway.keys.append(self.headers["Idempotency-Key"])
            number = gateway.requests[customer]
        event = gateway.script(customer, number)
        if event.startswith("charge"):
            metadata = {k[9:-1]: v for k, v in form.items() if k.startswith("metadata[")}
            made = gateway.charge(customer, int(form["amount"]), metadata)
        if event in _ERRORS:
            status, kind, code, message = _ERRORS[event]
            error = {"type": kind, "code": code, "message": message}
            self._send(status, {"error": error}, names_a_wait=event == "unavailable")
        elif event != "charge and hang up":
            self._send(200, made, garbled=event == "charge and garble")

    def do_GET(self):
        address = urlsplit(self.path)
        made = self.server.charges.get(dict(parse_qsl(address.query))["customer"], [])
        self._send(200, {"object": "list", "url": address.path, "has_more": False, "data": made})

    def _send(self, status, body, garbled=False, names_a_wait=False):
        data = json.dumps(body).encode()[: 20 if garbled else None]
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(data)))
            if names_a_wait:
                self.send_header("Retry-After", "1")
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass
