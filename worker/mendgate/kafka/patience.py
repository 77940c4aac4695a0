"""Ask Kafka again while it gives an error that may pass."""

from collections.abc import Callable
from typing import TypeVar

import tenacity
from confluent_kafka import KafkaException

_Answer = TypeVar("_Answer")


def patiently(
    ask: Callable[[], _Answer],
    seconds: float,
    may_pass: Callable[[BaseException], bool] = lambda _: True,
    kind: type[Exception] = KafkaException,
) -> _Answer:
    """Raises the last error once the time is up, or at once if it is of another kind."""
    # A process that was frozen has used up the time, and has hardly asked.
    has_asked = tenacity.stop_after_attempt(3 if seconds else 1)
    return tenacity.Retrying(
        retry=tenacity.retry_if_exception(lambda e: isinstance(e, kind) and may_pass(e)),
        stop=tenacity.stop_after_delay(seconds) & has_asked,
        wait=tenacity.wait_random_exponential(0.05, max=0.5),
        reraise=True,
    )(ask)
