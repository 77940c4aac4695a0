"""Commit a batch: its output records and its input offsets, in the order that loses nothing."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from mendgate.errors import MendgateError
from mendgate.kafka.cluster import REQUEST_SECONDS, Cluster
from mendgate.kafka.patience import patiently
from mendgate.kafka.wire import Writer
from mendgate.records.envelope import Writable
from mendgate.waiting import in_thread

Delivery: TypeAlias = Callable[[Sequence[Writable], list[TopicPartition]], None]

_CALL_SECONDS = 5
_LATE_SECONDS = 3
_START_SECONDS = 25
_OUTAGE_SECONDS = 600
_TIMEOUT = "transaction.timeout.ms"
_TRANSACTION_MS = 15_000
_REBALANCE = (
    KafkaError.ILLEGAL_GENERATION,
    KafkaError.UNKNOWN_MEMBER_ID,
    KafkaError.REBALANCE_IN_PROGRESS,
    KafkaError.STALE_MEMBER_EPOCH,
    KafkaError.FENCED_MEMBER_EPOCH,
    KafkaError._ASSIGNMENT_LOST,
)
_TIMEOUTS = (KafkaError._MSG_TIMED_OUT, KafkaError._TIMED_OUT, KafkaError.REQUEST_TIMED_OUT)
_LASTING = (
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.MSG_SIZE_TOO_LARGE,
    KafkaError.INVALID_RECORD,
    KafkaError.POLICY_VIOLATION,
    KafkaError.UNKNOWN_TOPIC_OR_PART,
    KafkaError._UNKNOWN_TOPIC,
)


class AbortedError(Exception):
    """The offsets did not move. The same batch may be committed again."""

    def __init__(self, error: KafkaError, writer: Writer, *, overdue: bool = False) -> None:
        super().__init__(writer.rejection or error.str())
        self.overdue = overdue or error.code() in _TIMEOUTS
        self.by_rebalance = error.code() in _REBALANCE
        self.lasting = writer.rejected is not None and writer.rejected[1].code() in _LASTING
        """A topic refused a record, and will do so again until someone changes it."""


class FencedError(Exception):
    """This producer is finished, and its last batch may or may not be committed.

    Only a new producer can go on, and the group's offsets then tell which it was.
    """

    def __init__(self, cause: str, *, overdue: bool = False) -> None:
        super().__init__(cause)
        self.overdue = overdue
        """The transaction ran out of time, so no rival holder of the id is to blame."""


class OffsetsBehindError(Exception):
    """The records are written, but the offsets have not moved. The next commit carries them on."""


class Transactions:
    """A transactional producer. Starting one fences every earlier holder of its id."""

    def __init__(
        self,
        cluster: Cluster,
        transactional_id: str,
        give_up: Callable[[], bool] = lambda: False,
        *,
        has_worked: bool = False,
        stretch: int = 1,
        **properties: Any,
    ) -> None:
        """If this id `has_worked`, silence is an outage to wait out, and no fault in the set-up.

        `stretch` multiplies the transaction timeout, unless the settings name one.
        """
        usual = stretch * _TRANSACTION_MS
        own = {"transactional.id": transactional_id, _TIMEOUT: usual}
        self._writer = Writer(cluster, **own, **properties)
        self._timeout = int(cluster.own.get(_TIMEOUT, usual)) / 1000
        self._producer = self._writer.producer
        self._give_up, self._stuck = give_up, False
        try:
            seconds = _OUTAGE_SECONDS if has_worked else _START_SECONDS
            self._repeat(self._producer.init_transactions, seconds=seconds)
        except KafkaException as error:
            raise MendgateError(
                f'Kafka will not start transactions for "{transactional_id}": '
                f"{error.args[0].str().rstrip('.')}. Check the user's rights to this id, and that "
                "there are as many brokers as transaction.state.log.replication.factor asks for."
            ) from error

    def commit(
        self,
        records: Sequence[Writable],
        offsets: list[TopicPartition] | None = None,
        consumer: Consumer | None = None,
        *,
        only_if: Callable[[], bool] | None = None,
    ) -> None:
        """`only_if` is asked once Kafka has the records. If it says no, they are aborted."""
        writer, producer, due = self._writer, self._producer, time.monotonic() + self._timeout
        writer.rejected = None
        try:
            producer.begin_transaction()
            # The offsets go first. Behind records that a quota holds back they would time out,
            # which drops the connection, and the records would be sent and charged again.
            if offsets and consumer is not None:
                group = consumer.consumer_group_metadata()
                self._repeat(self._send_offsets, offsets, group)
            writer.write(records)
            if only_if and (producer.flush(REQUEST_SECONDS) or writer.rejected or not only_if()):
                raise KafkaException(KafkaError(KafkaError._CONFLICT, "another writer came first"))
            self._repeat(producer.commit_transaction)
        except KafkaException as failure:
            error = failure.args[0]
            # A commit that timed out is no abort: it may yet succeed.
            if error.fatal() or error.retriable():
                raise FencedError(error.str(), overdue=time.monotonic() > due) from None
            self._abort(due)
            raise AbortedError(error, writer, overdue=time.monotonic() > due) from None

    def close(self) -> None:
        self._producer.purge()
        if not self._stuck:  # A producer cannot be closed under a call that is still in it.
            with suppress(KafkaException):  # A fenced one raises its error once more.
                self._producer.close()

    def _send_offsets(self, offsets: list[TopicPartition], group: object, seconds: float) -> None:
        """librdkafka can ignore this call's timeout for good once the coordinator has restarted.

        So it gets a thread that can be left behind. Its transaction is then never committed.
        """
        send = self._producer.send_offsets_to_transaction
        sent = in_thread(lambda: send(offsets, group, seconds))
        try:
            sent.result(seconds + _LATE_SECONDS)
        except TimeoutError:
            self._stuck = True
            raise FencedError("the group's coordinator did not answer", overdue=True) from None

    def _abort(self, due: float) -> None:
        try:
            self._repeat(self._producer.abort_transaction)
        except KafkaException as failure:
            cause = self._writer.rejection or failure.args[0].str()
            raise FencedError(cause, overdue=time.monotonic() > due) from None

    def _repeat(
        self, call: Callable[..., None], *args: Any, seconds: int = _OUTAGE_SECONDS
    ) -> None:
        def may_pass(error: BaseException) -> bool:
            return error.args[0].retriable() and not self._give_up()

        patiently(lambda: call(*args, _CALL_SECONDS), seconds, may_pass)


def at_least_once(
    writer: Writer, records: Sequence[Writable], offsets: list[TopicPartition], consumer: Consumer
) -> None:
    """Write, then move the offsets. A crash between the two repeats the batch."""
    writer.rejected = None
    try:
        writer.write(records)
        writer.producer.flush()
        if writer.rejected:
            raise KafkaException(writer.rejected[1])
        for moved in consumer.commit(offsets=offsets, asynchronous=False):
            if moved.error:
                raise KafkaException(moved.error)
    except KafkaException as failure:
        error = failure.args[0]
        if error.fatal() or error.code() == KafkaError._FATAL:
            raise FencedError(error.str()) from None
        if writer.rejected:
            raise AbortedError(error, writer) from None
        raise OffsetsBehindError(error.str()) from None
