"""An OpenAI-compatible server on loopback, whose answers a test scripts."""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from mendgate.settings import Settings


@dataclass
class Http:
    """A whole HTTP response, for a script to return in place of the model's text."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)
    seconds_a_byte: float = 0


@dataclass
class Asked:
    body: dict
    headers: dict

    @property
    def is_probe(self):
        return self.body["messages"][-1]["content"] == "OK?"

    @property
    def data(self):
        return request_in(self.body["messages"])

    @property
    def is_blind(self):
        return not (self.is_probe or self.is_for_judge or "instructions" in self.data)

    @property
    def is_for_judge(self):
        return not self.is_probe and "gate_decision" in self.data


def request_in(messages):
    """The JSON that a repairer's or the judge's message ends in."""
    content = messages[-1]["content"]
    text = content if isinstance(content, str) else content[-1]["text"]
    return json.loads(text.rpartition("\n")[2].removeprefix("Request: "))


def completion(content, finish_reason="stop", **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
    return Http(200, {"choices": [choice], "usage": {"prompt_tokens": 70, "completion_tokens": 5}})


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """Clients hang up on purpose here."""


class ModelServer:
    """`script` gives the text, a JSON value or an Http for each request but probes.

    While `outage` is set, every request gets that.
    """

    def __init__(self, script=None):
        self.script, self.outage = script, None
        self.asked, self.in_flight, self.most_in_flight = [], 0, 0
        self._lock, self.connections = threading.Lock(), set()
        owner = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def handle(self):
                owner.connections.add(self)
                try:
                    super().handle()
                finally:
                    owner.connections.discard(self)

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                known = self.path == "/v1/chat/completions"
                reply = owner.answer(Asked(body, dict(self.headers))) if known else Http(404)
                data = (
                    reply.body if isinstance(reply.body, str) else json.dumps(reply.body)
                ).encode()
                self.send_response(reply.status)
                for name, value in {**reply.headers, "Content-Length": len(data)}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                while reply.seconds_a_byte and data:
                    time.sleep(reply.seconds_a_byte)
                    data = data[self.wfile.write(data[:1]) :]
                self.wfile.write(data)

            def log_message(self, *_):
                pass

        self._server = _Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.env = {
            "MENDGATE_MODEL_URL": self.url,
            "MENDGATE_MODEL": "small",
            "MENDGATE_MODEL_BACKOFF": "0.01",
        }

    def settings(self, **values):
        return Settings(model_url=self.url, model="small", model_backoff=0.001, **values)

    def answer(self, asked):
        if self.outage or asked.is_probe:
            return self.outage or completion("OK")
        with self._lock:
            self.asked.append(asked)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            reply = self.script(asked)
        finally:
            with self._lock:
                self.in_flight -= 1
        if isinstance(reply, Http):
            return reply
        return completion(reply if isinstance(reply, str) else json.dumps(reply))

    def says(self, *replies):
        """These in turn, and the last one from then on."""
        left = list(replies)
        self.script = lambda _: left.pop(0) if len(left) > 1 else left[0]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
