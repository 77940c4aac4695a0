"""`mendgate topics`"""

from dataclasses import asdict, astuple
from typing import Annotated

import typer

from mendgate.cli.options import AsJson, Bootstrap, Config, Kafka, Prefix, settings_from

app = typer.Typer(help="Manage mendgate's topics.", no_args_is_help=True)


@app.command()
def apply(
    bootstrap: Bootstrap = None,
    partitions: Annotated[int | None, typer.Option(metavar="N", help="Default: 12")] = None,
    replication: Annotated[
        int | None, typer.Option(metavar="N", help="Default: 3, or as many brokers as there are.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what is missing.")] = False,
    as_json: AsJson = False,
    config: Config = None,
    prefix: Prefix = None,
    kafka: Kafka = None,
) -> None:
    """Create the topics that are missing.

    Those that exist are left as they are. `mendgate doctor` checks their settings.
    """
    from mendgate.cli.terminal import print_json, print_table
    from mendgate.kafka.cluster import Cluster
    from mendgate.kafka.topics import apply_topics

    sizes = {"partitions": partitions, "replication": replication}
    settings = settings_from(config, bootstrap=bootstrap, prefix=prefix, kafka=kafka, topics=sizes)
    applied = apply_topics(Cluster(settings), dry_run=dry_run)
    if as_json:
        for topic in applied:
            print_json(asdict(topic))
    else:
        print_table(("Topic", "Status", "Partitions", "Holds"), map(astuple, applied))
