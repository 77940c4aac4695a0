"""Post a message to a webhook until it is taken."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

import httpx
import structlog
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    wait_exponential,
)

from mendgate.errors import StoppedError
from mendgate.operations.notices.messages import Notice, as_json, as_slack, signed_headers
from mendgate.settings.webhooks import Webhook
from mendgate.values.exact import dumps
from mendgate.values.times import seconds_to_wait

THREAD = "webhook"

_REQUEST_SECONDS, _LONGEST_WAIT = 10, 300
_BACKOFF = wait_exponential(0.5, _LONGEST_WAIT)

# httpx logs each address, if the user's own code has turned logging on.
logging.getLogger("httpx").addFilter(lambda record: record.threadName != THREAD)


class NotTakenError(Exception):
    """Its message holds neither the address nor anything that the endpoint said."""

    def __init__(self, cause: str, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class WebhookSender:
    def __init__(
        self, name: str, webhook: Webhook, console: str, on_failure: Callable[[], None]
    ) -> None:
        self._webhook, self._console, self._on_failure = webhook, console, on_failure
        self._log = structlog.get_logger().bind(webhook=name)
        self.stopping = threading.Event()
        self.failing = False

    def deliver(self, notices: Sequence[Notice]) -> bool:
        """False if it was stopped first. Call it in a thread named THREAD."""
        patiently = Retrying(
            retry=retry_if_exception_type(NotTakenError),
            wait=self._wait,
            sleep=self._sleep,
        )
        with suppress(StoppedError):
            patiently(self._post, notices)
            self.failing = False
            self._log.info("webhook delivered", records=len(notices))
            return True
        return False

    def _post(self, notices: Sequence[Notice]) -> None:
        hook = self._webhook
        body = dumps(
            as_slack(notices, self._console) if hook.format == "slack" else as_json(notices)
        )
        headers, url = (
            signed_headers(notices, body, hook.key, time.time()),
            hook.url.get_secret_value(),
        )
        try:
            with httpx.stream(
                "POST", url, content=body, headers=headers, timeout=_REQUEST_SECONDS
            ) as reply:
                asked = seconds_to_wait(reply.headers.get("retry-after", ""), time.time())
        except Exception as error:  # Proxies and certificates fail outside httpx's own errors.
            raise NotTakenError(type(error).__name__) from None
        if not reply.is_success:
            raise NotTakenError(f"status {reply.status_code}", asked or 0)

    def _wait(self, state: RetryCallState) -> float:
        error = state.outcome and state.outcome.exception()
        assert isinstance(error, NotTakenError)
        self.failing = True
        self._on_failure()
        self._log.warning("webhook failed", cause=str(error), tries=state.attempt_number)
        return min(max(_BACKOFF(state), error.retry_after), _LONGEST_WAIT)

    def _sleep(self, seconds: float) -> None:
        """The worker does not wait for a failing endpoint, so a last try could only be a repeat."""
        if self.stopping.wait(seconds):
            raise StoppedError
