"""Whose fault it is when a model gives no answer: the record's, the settings' or the service's."""

import re
from decimal import Decimal

from mendgate.llm.chat import LlmError, Trouble
from mendgate.values.exact import Json
from mendgate.values.text import shorten

MAX_RETRY_AFTER = 60

_RECORD_WORDS = (
    "context_length",
    "context length",
    "context size",
    "context window",
    "too long",
    "content_filter",
    "content_policy",
)
_SCHEMA_WORDS = ("schema", "grammar", "required for format")
# For an error that has a name and no status. The first match wins.
_STATUS_BY_NAME = {
    "rate_limit|too_many|throttl|resource_exhausted|quota": 429,
    "overloaded|unavailable": 503,
    "api_key|authenticat|unauthorized|permission": 401,
    "not_found": 404,
    "invalid|bad_request|context_length|content_filter|content_policy": 400,
}
_A_DAY = 86_400


def refusal(status: int, text: str, retry_after: float = 0) -> LlmError:
    """`text` is the server's, without any secret."""
    said = text.lower()
    trouble, summary = _trouble(status, said, retry_after)
    wait = min(retry_after, MAX_RETRY_AFTER) if trouble in (Trouble.THROTTLED, Trouble.DOWN) else 0
    return LlmError(trouble, summary, shorten(" ".join(text.split()), 500), wait, status)


def status_of(error: Json) -> int:
    """Of an error that came in a successful response, as gateways send them."""
    codes = [*map(error.get, ("code", "status", "type"))] if isinstance(error, dict) else [error]
    names = [str(code).lower() for code in codes if isinstance(code, str | int | Decimal)]
    numbered = [int(name) for name in names if re.fullmatch("[45][0-9][0-9]", name)]
    named = [s for name in names for sign, s in _STATUS_BY_NAME.items() if re.search(sign, name)]
    return [*numbered, *named, 502][0]


def _trouble(status: int, said: str, retry_after: float) -> tuple[Trouble, str]:
    if "insufficient_quota" in said or status == 402:
        return Trouble.DENIED, f"the quota is spent (HTTP {status})"
    if _is_about_the_record(status, said):
        return Trouble.REJECTED, f"it rejects this record (HTTP {status})"
    # Azure has one wording for every 429. A request that can never fit is told to wait a day.
    if status == 429 and "token" in said and (retry_after >= _A_DAY or f"after {_A_DAY} " in said):
        return Trouble.BAD_REQUEST, "the request is larger than its rate limit admits (HTTP 429)"
    if status in (429, 503, 529):
        return Trouble.THROTTLED, f"it is overloaded or limiting requests (HTTP {status})"
    if status in (400, 422) or (status == 500 and any(word in said for word in _SCHEMA_WORDS)):
        fix = "check model and model_body"
        return Trouble.BAD_REQUEST, f"it refuses the request (HTTP {status}); {fix}"
    if status in (408, 409) or status >= 500:
        return Trouble.DOWN, f"it failed (HTTP {status})"
    fix = "MENDGATE_MODEL_API_KEY" if status in (401, 403) else "model_url and model"
    return Trouble.DENIED, f"it answers HTTP {status}; check {fix}"


def _is_about_the_record(status: int, said: str) -> bool:
    return (
        status == 413
        # A request that is larger than a minute's allowance gets 429 however long it waits.
        or (status == 429 and "request too large" in said)
        or (status == 403 and "flagged" in said)
        or (status in (400, 422, 500) and any(word in said for word in _RECORD_WORDS))
    )
