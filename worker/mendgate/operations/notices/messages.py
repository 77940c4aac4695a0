"""What a webhook is sent: ids, reasons and links, and none of a record's content."""

import base64
import hmac
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from urllib.parse import urlencode

from mendgate.operations.held import Held
from mendgate.values.exact import Json, digest
from mendgate.values.text import count, printable, shorten
from mendgate.values.times import iso_time

_SLACK_LINES = 10
_SLACK_MARKUP = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "`": "'"})


@dataclass(frozen=True, slots=True)
class Notice:
    id: str
    reason: str
    queue: str
    recipient: str | None
    position: str
    held_at: str
    link: str


def notice_of(held: Held, console: str) -> Notice:
    at, result = held.position, held.result
    return Notice(
        id=held.mask.text(result["id"]),
        reason=str(result["decision"]["reason_code"]),
        queue=held.queue,
        recipient=held.recipient,
        position=str(at),
        held_at=iso_time(held.record.timestamp),
        link=f"{console}/{at.topic}/{at.partition}/{at.offset}",
    )


def as_json(notices: Sequence[Notice]) -> Json:
    return {"type": "records.held", "count": len(notices), "records": [*map(asdict, notices)]}


def as_slack(notices: Sequence[Notice], console: str) -> Json:
    """Users' text stands in code spans, where Slack makes no link, mention or emphasis of it."""
    lines = [f"mendgate has held {count(len(notices), 'record')} for a person."]
    lines += [f"• {_code(n.id)} {n.reason} <{n.link}|Open>" for n in notices[:_SLACK_LINES]]
    if rest := notices[_SLACK_LINES:]:
        reasons = Counter(notice.reason for notice in rest).most_common()
        lines.append(f"And {len(rest):,} more: {', '.join(f'{n:,} {r}' for r, n in reasons)}.")
        teams = {notice.recipient or "" for notice in notices}
        query = f"?{urlencode({'recipient': min(teams)})}" if len(teams) == 1 and all(teams) else ""
        queues = sorted({notice.queue for notice in notices})
        lines.append(" ".join(f"<{console}/{queue}{query}|All on {queue}>" for queue in queues))
    return {"text": "\n".join(lines), "unfurl_links": False}


def signed_headers(
    notices: Sequence[Notice], body: bytes, key: bytes, now: float
) -> dict[str, str]:
    """As Standard Webhooks has them. The id is the same whenever the same records are sent."""
    name = f"msg_{digest(sorted((n.position, n.held_at) for n in notices), 32)}"
    headers = {"webhook-id": name, "webhook-timestamp": str(int(now))}
    if key:
        mac = hmac.digest(key, f"{name}.{int(now)}.".encode() + body, "sha256")
        headers["webhook-signature"] = f"v1,{base64.b64encode(mac).decode()}"
    return headers | {"content-type": "application/json"}


def _code(text: str) -> str:
    return f"`{printable(' '.join(shorten(text, 100).split())).translate(_SLACK_MARKUP)}`"
