"""Which failure a record is about, on any topic, without deciding it."""

from contextlib import suppress

from mendgate.gate.decide import Subject
from mendgate.gate.policy import Policy
from mendgate.records import headers
from mendgate.records.bare import enveloped
from mendgate.records.envelope import Incoming
from mendgate.records.names import UnusableError
from mendgate.records.reading import parse
from mendgate.records.topology import JUDGE, LOOKUP, REPAIR
from mendgate.values.exact import Json, fingerprint, loads

_FIRST = ("output", "prompt", "context", "tool", "arguments")


def id_on(topic: str, record: Incoming, policy: Policy) -> str:
    """The id that the gate has given it, or will. mendgate's topics go by their default names."""
    subject = Subject(record, policy, 0)
    if topic in (JUDGE, LOOKUP):
        subject.record = headers.as_first_read(record)
    elif bare := policy.bare.get(topic):
        subject.record = enveloped(record, topic, bare.schema_ref, bare.header)
    elif topic != REPAIR:
        return subject.id
    with suppress(UnusableError):
        subject.document = parse(subject.record.value)
    return subject.id


def failure_in(record: Incoming) -> dict[str, Json]:
    """Of a failure record or a result. Empty if it holds none."""
    with suppress(ValueError, LookupError, TypeError):
        document = loads(record.value or b"")
        return {**(document["failure"] if "decision" in document else document)}
    return {}


def content_name(failure_id: str, record: Incoming) -> str:
    """What tells a failure whose repairer has dropped its key from another with the same id.

    Empty if the record holds no failure.
    """
    first = [*map(failure_in(record).get, _FIRST)]
    return fingerprint([failure_id, *first]) if first.count(None) < len(first) else ""
