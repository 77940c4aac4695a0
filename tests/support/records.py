"""Small failures to test with, and the gate without Kafka."""

from collections import defaultdict

from mendgate.catalogue.folder import FolderCatalogue
from mendgate.gate.decide import decide
from mendgate.gate.policy import Policy
from mendgate.gate.publication import Publisher
from mendgate.records.envelope import Incoming
from tools.harness.samples import (
    BAD_ENUM,
    GOOD,
    INVOICE,
    MENDABLE,
    NO_TOTAL,
    PROMPT,
    VALUE,
    call,
    encode,
    exact,
    header_list,
    output,
)

NOW = 1_800_000_000.0
NO_LIMITS = defaultdict(lambda: 16 << 20)


def verdict_on(failure, headers=(), *, catalogue=None, now=NOW, **policy):
    record = Incoming(encode(failure), header_list(headers))
    catalogue = catalogue or FolderCatalogue(None)
    return decide(record, policy=Policy(**policy), catalogue=catalogue, now=now)


def audit_entry(verdict):
    """As it is written to the audit topic."""
    return exact(Publisher(NO_LIMITS, "1").records(verdict)[1][-1].value)


def result_of(failure, headers=(), **options):
    return verdict_on(failure, headers, **options).result


def outcome(result):
    return result["route"], result["decision"]["reason_code"]
