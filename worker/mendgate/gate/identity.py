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
