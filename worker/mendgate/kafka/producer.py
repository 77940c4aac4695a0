"""confluent-kafka's producer, with each fatal error raised as what it is."""

import warnings
from collections.abc import Callable
from typing import Any

import confluent_kafka
from confluent_kafka import KafkaError, KafkaException

# Closing a fenced producer tries one more abort. Whoever fenced it has aborted already.
warnings.filterwarnings("ignore", "Producer abort_transaction failed during close", RuntimeWarning)


def _telling(call: Callable[..., Any]) -> Any:
    """A delivery report that follows a fatal error wipes it, and leaves a SystemError."""

    def told(*args: Any) -> Any:
        try:
            return call(*args)
        except SystemError:
            cause = "the producer has been fenced, or has met another fatal error"
            raise KafkaException(KafkaError(KafkaError._FATAL, cause, fatal=True)) from None

    return told


class Producer(confluent_kafka.Producer):
    """These are the calls that run callbacks."""

    poll = _telling(confluent_kafka.Producer.poll)
    flush = _telling(confluent_kafka.Producer.flush)
    commit_transaction = _telling(confluent_kafka.Producer.commit_transaction)
    abort_transaction = _telling(confluent_kafka.Producer.abort_transaction)
    close = _telling(confluent_kafka.Producer.close)
