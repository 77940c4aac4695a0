"""Clients for one cluster, configured so that the promises hold, and what it says of itself."""

import logging
import re
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias, TypeVar

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicCollection
from confluent_kafka.admin import AdminClient, ClusterMetadata, ConfigResource, ResourceType

from mendgate.errors import MendgateError, UnavailableError
from mendgate.kafka.patience import patiently
from mendgate.kafka.producer import Producer
from mendgate.records.envelope import Incoming, Position
from mendgate.settings import Settings
from mendgate.settings.plugins import load
from mendgate.settings.spelling import did_you_mean
from mendgate.waiting import PerProcess

Client = TypeVar("Client")
Answers: TypeAlias = dict[Any, Future[Any]]
TokenSource: TypeAlias = Callable[[str], tuple[Any, ...]]
"""Given `sasl.oauthbearer.config`: a token, and when it expires in seconds since 1970."""

CLIENT_ID = "mendgate"
CONNECT_SECONDS = 8
REQUEST_SECONDS = 10
ASK_SECONDS = 2
"""For a question that is asked again, perhaps of another broker."""
BROKER_DEFAULT_LIMIT = 1_048_588
CLIENT_LIMIT = 64 << 20

_REFUSALS = (KafkaError._AUTHENTICATION, KafkaError._SSL, KafkaError.SASL_AUTHENTICATION_FAILED)
_NO_ANSWER = (
    KafkaError._TIMED_OUT,
    KafkaError._TIMED_OUT_QUEUE,
    KafkaError._TRANSPORT,
    KafkaError._DESTROY_BROKER,
    KafkaError.REQUEST_TIMED_OUT,
)
# By what librdkafka's message mentions. The first match wins.
_FIXES = {
    "supported mechanisms": "Set sasl.mechanism under [kafka] to one of those.",
    "SASL authentication": "Check sasl.username and sasl.password under [kafka].",
    "certificate verify failed": "Check ssl.ca.location under [kafka], and the broker's name.",
}
_COMMON_PROPERTIES = (
    "security.protocol sasl.mechanism sasl.username sasl.password ssl.ca.location ssl.key.location "
    "ssl.certificate.location ssl.key.password client.id client.rack group.protocol linger.ms "
    "group.instance.id session.timeout.ms transaction.timeout.ms compression.type"
)
_CONSUMER = {
    "enable.auto.commit": False,
    "enable.partition.eof": True,
    "isolation.level": "read_committed",
    "auto.offset.reset": "earliest",
    "fetch.wait.max.ms": 100,
    "fetch.queue.backoff.ms": 10,
    "fetch.max.bytes": 2 << 20,
    "queued.max.messages.kbytes": 8 << 10,
}
_CLASSIC_GROUP = {
    "partition.assignment.strategy": "cooperative-sticky",
    "session.timeout.ms": 10_000,
    "heartbeat.interval.ms": 1000,
}
_PRODUCER = {
    "enable.idempotence": True,
    "partitioner": "murmur2_random",
    "compression.type": "lz4",
    "linger.ms": 5,
    "message.max.bytes": CLIENT_LIMIT,
    "queue.buffering.max.kbytes": 2 * CLIENT_LIMIT >> 10,
    "retry.backoff.ms": 20,
    "allow.auto.create.topics": False,
}

log = logging.getLogger("librdkafka")
log.addHandler(logging.NullHandler())


class Cluster:
    def __init__(self, settings: Settings, oauth_cb: TokenSource | None = None) -> None:
        """`oauth_cb` stands for the function that the setting of that name would import."""
        self.settings = settings
        self.names = settings.topics.actual
        self.own = {name: secret.get_secret_value() for name, secret in settings.kafka.items()}
        """The user's properties, which overrule those of each client."""
        self._trouble: KafkaError | None = None
        self._admin = PerProcess(self.new_admin)
        if (target := self.own.pop("oauth_cb", None)) and not oauth_cb:
            oauth_cb = load(target)
            if not callable(oauth_cb):
                raise MendgateError(f'oauth_cb "{target}" under [kafka] must be a function.')
        self._callbacks = {"oauth_cb": oauth_cb} if oauth_cb else {}
        self.record_limit = _number(self.own.get("message.max.bytes"), CLIENT_LIMIT)
        """The largest record that this client writes."""

    def default_place(self, record: Incoming) -> Position:
        """Under its topic's default name, as the index and resolutions name places."""
        at = record.place
        return Position(self.settings.topics.default[at.topic], at.partition, at.offset)

    def consumer(self, group: str, **properties: Any) -> Consumer:
        classic = self.own.get("group.protocol", "classic") == "classic"
        defaults = {**_CONSUMER, **(_CLASSIC_GROUP if classic else {}), **properties}
        return self._client(Consumer, {**defaults, "group.id": group})

    def reader(self, **properties: Any) -> Consumer:
        """A consumer that is assigned its partitions. It never joins the group that it names."""
        return self.consumer(f"{self.settings.group}-reader", **properties)

    def producer(self, **properties: Any) -> Producer:
        return self._client(Producer, {**_PRODUCER, **properties})

    def new_admin(self) -> AdminClient:
        return self._client(AdminClient, {})

    @property
    def admin(self) -> AdminClient:
        return self._admin()

    def close(self) -> None:
        """A question that is under way keeps the admin client until it has its answer."""
        self._admin.close()

    def metadata(self) -> ClusterMetadata:
        """Raises MendgateError, soon, if no broker answers."""
        try:
            return patiently(self._ask_metadata, CONNECT_SECONDS, lambda _: not self._refused)
        except KafkaException as error:
            raise UnavailableError(self._unreachable(self._trouble or error.args[0])) from None

    def answers(self) -> bool:
        try:
            return bool(self._ask_metadata().brokers)
        except KafkaException:
            return False

    def require(self, topics: Iterable[str]) -> None:
        """Producing to a missing topic only stalls, so look first."""
        metadata = self.metadata()
        missing = [self.names[t] for t in topics if self.names[t] not in metadata.topics]
        if missing and is_embedded(metadata):
            # It has no topic administration, and asking after a topic creates it.
            producer = self.producer(**{"allow.auto.create.topics": True})
            for name in missing:
                producer.list_topics(name, timeout=REQUEST_SECONDS)
        elif missing:
            self._require_rights(missing)
            listed = ", ".join(f'"{name}"' for name in missing)
            subject = f"Topic {listed} does" if len(missing) == 1 else f"Topics {listed} do"
            raise MendgateError(
                f"{subject} not exist on {self.settings.bootstrap}. "
                f"Create {'it' if len(missing) == 1 else 'them'} with: {self.apply_command}"
            )

    @property
    def apply_command(self) -> str:
        prefix = self.settings.topics.prefix
        return "mendgate topics apply" + (f" --prefix {prefix}" if prefix else "")

    def has(self, topic: str) -> bool:
        """Whether a topic that a deployment may lack is there, for this client to see."""
        metadata = self.metadata()
        if is_embedded(metadata):
            self.require([topic])
        return is_embedded(metadata) or self.names[topic] in metadata.topics

    def configs(self, topics: Iterable[str]) -> dict[str, dict[str, str]]:
        """Each topic's configuration by its default name, or none where it may not be read.

        Raises UnavailableError if Kafka does not answer, since a guessed size limit would make
        records too large that are not.
        """
        resources = {t: ConfigResource(ResourceType.TOPIC, self.names.get(t, t)) for t in topics}
        found: dict[str, dict[str, str]] = {topic: {} for topic in resources}
        if not resources or is_embedded(self.metadata()):
            return found
        asked = self._ask(self.admin.describe_configs, [*resources.values()], 2 * REQUEST_SECONDS)
        for topic, resource in resources.items():
            with suppress(KafkaException):
                found[topic] = {k: entry.value for k, entry in asked[resource].result().items()}
        return found

    def describe(
        self, names: Iterable[str], seconds: float = REQUEST_SECONDS, **options: Any
    ) -> Answers:
        """The topics go by their names on the cluster. Raises UnavailableError."""
        request = partial(self.admin.describe_topics, **options)
        return self._ask(request, TopicCollection(list(names)), seconds)

    def limits(self, topics: Iterable[str]) -> dict[str, int]:
        """The largest record that each topic takes from this client."""
        client = self.record_limit
        return {
            topic: min(int(config.get("max.message.bytes", BROKER_DEFAULT_LIMIT)), client)
            for topic, config in self.configs(topics).items()
        }

    def _ask(self, request: Callable[..., Answers], about: Any, seconds: float) -> Answers:
        """An admin request that any broker can answer, made again for so long while none does.

        librdkafka keeps to one broker, even a dead one, until it has new metadata.
        """

        def once() -> Answers:
            asked = request(about, request_timeout=ASK_SECONDS)
            for error in (future.exception() for future in asked.values()):
                if isinstance(error, KafkaException) and error.args[0].code() in _NO_ANSWER:
                    self.answers()
                    raise error
            return asked

        try:
            return patiently(once, seconds)
        except KafkaException as error:
            raise UnavailableError(
                f"Cannot read the topics' settings on {self.settings.bootstrap}: "
                f"{error.args[0].str().rstrip('.')}. Check the brokers with: mendgate doctor"
            ) from None

    def _client(self, kind: Callable[[dict[str, Any]], Client], defaults: dict[str, Any]) -> Client:
        properties = {
            "client.id": CLIENT_ID,
            # Properties pass through to every client, and each would warn of the others'.
            "log_level": 3,
            **defaults,
            **self.own,
            "bootstrap.servers": self.settings.bootstrap,
            "logger": log,
            "error_cb": self._note,
            **self._callbacks,
        }
        if "group.id" in defaults:
            # A consumer reads records of any size, and would refuse to fetch less at a time.
            fetched = _number(str(properties["fetch.max.bytes"]), CLIENT_LIMIT)
            properties["message.max.bytes"] = max(min(fetched, 1_000_000), 1000)
        try:
            return kind(properties)
        except KafkaException as error:
            cause = error.args[0].str().rstrip(".")
            unknown = re.search(r'No such configuration property: "(.*)"', cause)
            hint = did_you_mean(unknown[1], _COMMON_PROPERTIES.split()) if unknown else ""
            if self._callbacks and "OAuth token" in cause:
                hint = " Check that oauth_cb returns a token and its expiry, and does not raise."
            raise MendgateError(f"A setting under [kafka] is wrong: {cause}.{hint}") from None

    def _require_rights(self, unlisted: list[str]) -> None:
        """Kafka lists no topic that the user may not see, so a missing right looks the same."""
        denied = [
            f'"{name}"'
            for name, future in self.describe(unlisted).items()
            if isinstance(error := future.exception(), KafkaException)
            and error.args[0].code() == KafkaError.TOPIC_AUTHORIZATION_FAILED
        ]
        if denied:
            user = f'User "{name}"' if (name := self.own.get("sasl.username")) else "This client"
            raise MendgateError(
                f"{user} may not use topic{'s' * (len(denied) > 1)} {', '.join(denied)} on "
                f"{self.settings.bootstrap}. Grant the rights that docs/security.md lists, or "
                "check the topics' prefix."
            )

    def _ask_metadata(self) -> ClusterMetadata:
        try:
            return self.admin.list_topics(timeout=ASK_SECONDS)
        finally:
            self.admin.poll(0)

    def _note(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self._trouble = error

    @property
    def _refused(self) -> bool:
        return self._trouble is not None and self._trouble.code() in _REFUSALS

    def _unreachable(self, error: KafkaError) -> str:
        cause = re.sub(r"^\S+/\w+: | \(after \d+ms.*", "", error.str()).rstrip(".")
        fix = "Start one with `make broker`, or name yours with --bootstrap."
        if self._trouble is None:
            # A refused connection is reported. A listener that expects TLS or SASL just hangs up.
            cause, fix = "no answer came", "Check the address, and security.protocol under [kafka]."
        elif self._refused or self.own.get("security.protocol"):
            fix = "Check the address, and the security, sasl and ssl settings under [kafka]."
        fix = next((known for sign, known in _FIXES.items() if sign in cause), fix)
        return f"Cannot reach Kafka at {self.settings.bootstrap}: {cause}. {fix}"


def _number(text: str | None, default: int) -> int:
    """librdkafka says what is wrong with any other text, once a client is made."""
    return int(text) if text and text.isdecimal() else default


def is_embedded(metadata: ClusterMetadata) -> bool:
    return (metadata.cluster_id or "").startswith("mockCluster")
