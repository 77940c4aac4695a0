"""`mendgate submit`"""

import sys
from collections.abc import Iterable, Iterator

from mendgate.cli.flags import AsJson, Connection
from mendgate.cli.source import Source
from mendgate.cli.terminal import print_json, say
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.submit import submit_failures
from mendgate.records.envelope import Incoming
from mendgate.records.names import UnusableError
from mendgate.records.reading import parse, validate
from mendgate.records.topology import REPAIR
from mendgate.values.text import count, printable

_MOST_WARNINGS = 20


def submit(source: Source, place: Connection, as_json: AsJson = False) -> None:
    """A line that is no failure is published as it is, with a warning.

    The worker dead-letters it. To see that first, use `mendgate check`.
    """
    cluster = Cluster(place.settings())
    sent = submit_failures(cluster, _warning_of_junk(source.failures("Publishing")))
    if as_json:
        print_json({"topic": cluster.names[REPAIR], "published": sent})
    else:
        say(f'Published {count(sent, "record")} to "{cluster.names[REPAIR]}".')


def _warning_of_junk(records: Iterable[Incoming]) -> Iterator[Incoming]:
    """Only here is a record's line known."""
    junk = 0
    for record in records:
        try:
            validate(parse(record.value))
        except UnusableError as error:
            if (junk := junk + 1) <= _MOST_WARNINGS:
                print(printable(f"{record.position}: {error}"), file=sys.stderr)
        yield record
    if junk:
        print(f"The worker will dead-letter {junk:,} of them.", file=sys.stderr)
