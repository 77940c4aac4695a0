"""Tell a webhook that records wait: ids, reasons and links, and none of a record's content."""

import base64
import hmac
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from urllib.parse import urlencode

import httpx
import structlog

from mendgate.operations.held import Held
from mendgate.settings.webhooks import Webhook
from mendgate.values.exact import Json, digest, dumps
from mendgate.values.text import count, printable, shorten
from mendgate.values.times import iso_time, seconds_to_wait

Notice = dict[str, Json]

THREAD = "webhook"

_SLACK_LINES = 10
_SLACK_MARKUP = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "`": "'"})
_REQUEST_SECONDS, _LONGEST_WAIT = 10, 300

# httpx logs each address, if the user's own code has turned logging on.
logging.getLogger("httpx").addFilter(lambda record: record.threadName != THREAD)


def notice_of(held: Held, console: str) -> Notice:
    at = held.position
    return {
        "id": held.mask.text(held.result["id"]),
        "reason": str(held.result["decision"]["reason_code"]),
        "queue": held.queue,
        "recipient": held.recipient,
        "position": str(at),
        "held_at": iso_time(held.record.timestamp),
        "link": f"{console}/{at.topic}/{at.partition}/{at.offset}",
    }


def as_slack(notices: Sequence[Notice], console: str) -> Json:
    """Users' text stands in code spans, where Slack makes no link, mention or emphasis of it."""
    lines = [f"mendgate has held {count(len(notices), 'record')} for a person."]
    lines += [
        f"• {_code(n['id'])} {n['reason']} <{n['link']}|Open>" for n in notices[:_SLACK_LINES]
    ]
    if rest := notices[_SLACK_LINES:]:
        reasons = Counter(notice["reason"] for notice in rest).most_common()
        lines.append(f"And {len(rest):,} more: {', '.join(f'{n:,} {r}' for r, n in reasons)}.")
        teams = {notice["recipient"] or "" for notice in notices}
        query = f"?{urlencode({'recipient': min(teams)})}" if len(teams) == 1 and all(teams) else ""
        queues = sorted({notice["queue"] for notice in notices})
        lines.append(" ".join(f"<{console}/{queue}{query}|All on {queue}>" for queue in queues))
    return {"text": "\n".join(lines), "unfurl_links": False}


def signed_headers(
    notices: Sequence[Notice], body: bytes, key: bytes, now: float
) -> dict[str, str]:
    """As Standard Webhooks has them. The id is the same whenever the same records are sent."""
    name = f"msg_{digest(sorted((n['position'], n['held_at']) for n in notices), 32)}"
    headers = {"webhook-id": name, "webhook-timestamp": str(int(now))}
    if key:
        mac = hmac.digest(key, f"{name}.{int(now)}.".encode() + body, "sha256")
        headers["webhook-signature"] = f"v1,{base64.b64encode(mac).decode()}"
    return headers | {"content-type": "application/json"}


def _code(text: str) -> str:
    return f"`{printable(' '.join(shorten(text, 100).split())).translate(_SLACK_MARKUP)}`"


class WebhookSender:
    def __init__(
        self, name: str, webhook: Webhook, console: str, on_failure: Callable[[], None]
    ) -> None:
        self._webhook, self._console, self._on_failure = webhook, console, on_failure
        self._log = structlog.get_logger().bind(webhook=name)
        self.stopping = threading.Event()
        self.failing = False

    def deliver(self, notices: Sequence[Notice]) -> bool:
        """Until it is taken. False if it was stopped first. Call it in a thread named THREAD."""
        tries, backoff = 1, 0.5
        while refusal := self._post(notices):
            cause, retry_after = refusal
            self.failing = True
            self._on_failure()
            self._log.warning("webhook failed", cause=cause, tries=tries)
            # The worker does not wait for a failing endpoint, so a last try could only be a repeat.
            if self.stopping.wait(min(max(backoff, retry_after), _LONGEST_WAIT)):
                return False
            tries, backoff = tries + 1, min(2 * backoff, _LONGEST_WAIT)
        self.failing = False
        self._log.info("webhook delivered", records=len(notices))
        return True

    def _post(self, notices: Sequence[Notice]) -> tuple[str, float] | None:
        """Why it was not taken, in none of the endpoint's words, and the wait that is asked for."""
        hook, url = self._webhook, self._webhook.url.get_secret_value()
        if hook.format == "slack":
            body = dumps(as_slack(notices, self._console))
        else:
            body = dumps({"type": "records.held", "count": len(notices), "records": list(notices)})
        headers = signed_headers(notices, body, hook.key, time.time())
        try:
            with httpx.stream(
                "POST", url, content=body, headers=headers, timeout=_REQUEST_SECONDS
            ) as reply:
                asked = seconds_to_wait(reply.headers.get("retry-after", ""), time.time())
        except Exception as error:  # Proxies and certificates fail outside httpx's own errors.
            return type(error).__name__, 0  # Its message may hold the address.
        return None if reply.is_success else (f"status {reply.status_code}", asked or 0)
