"""`mendgate submit`"""

import sys
from collections.abc import Iterable, Iterator

from mendgate.cli.options import (
    AsJson,
    BatchSchema,
    Bootstrap,
    Config,
    File,
    Kafka,
    Prefix,
    Requests,
    settings_from,
)
from mendgate.records.envelope import Incoming

_MOST_WARNINGS = 20


def submit(
    file: File,
    bootstrap: Bootstrap = None,
    as_json: AsJson = False,
    schema: BatchSchema = None,
    requests: Requests = None,
    config: Config = None,
    prefix: Prefix = None,
    kafka: Kafka = None,
) -> None:
    """Publish a file of failures to the repair topic.

    A line that is no failure is published as it is, with a warning, and the worker dead-letters it.
    To see that first, use `mendgate check`.
    """
    from mendgate.cli.source import failures_in
    from mendgate.cli.terminal import print_json, say
    from mendgate.kafka.cluster import Cluster
    from mendgate.kafka.submit import submit_failures
    from mendgate.records.topology import REPAIR
    from mendgate.values.text import count

    cluster = Cluster(settings_from(config, bootstrap=bootstrap, prefix=prefix, kafka=kafka))
    records = failures_in(file, "Publishing", schema, requests)
    sent = submit_failures(cluster, _warning_of_junk(records))
    if as_json:
        print_json({"topic": cluster.names[REPAIR], "published": sent})
    else:
        say(f'Published {count(sent, "record")} to "{cluster.names[REPAIR]}".')


def _warning_of_junk(records: Iterable[Incoming]) -> Iterator[Incoming]:
    """Only here is a record's line known."""
    from mendgate.records.names import UnusableError
    from mendgate.records.reading import parse, validate
    from mendgate.values.text import printable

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
