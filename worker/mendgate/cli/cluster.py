"""`mendgate topics` and `mendgate doctor`"""

from dataclasses import asdict, astuple
from typing import Annotated

import typer

from mendgate.cli.flags import AsJson, Connection, Deployment, add_command, flag
from mendgate.cli.terminal import print_json, print_table
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.topics import apply_topics

_REPLICAS = "Default: 3, or as many brokers as there are."


def doctor(place: Deployment, as_json: AsJson = False) -> None:
    """The exit status is 1 if a check fails. Warnings leave it at 0."""
    from mendgate.worker.doctor import examine

    checks = list(examine(place.settings()))
    if as_json:
        print_json(*map(asdict, checks))
    else:
        print_table(("Check", "Status", "Finding"), map(astuple, checks))
    raise typer.Exit(any(check.status == "failed" for check in checks))


def apply(
    place: Connection,
    partitions: Annotated[int | None, flag("--partitions N", "Default: 12")] = None,
    replication: Annotated[int | None, flag("--replication N", _REPLICAS)] = None,
    dry_run: Annotated[bool, flag("--dry-run", "Only show what is missing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Create the topics that are missing.

    Those that exist are left as they are. `mendgate doctor` checks their settings.
    """
    settings = place.settings(topics={"partitions": partitions, "replication": replication})
    applied = apply_topics(Cluster(settings), dry_run=dry_run)
    if as_json:
        print_json(*map(asdict, applied))
    else:
        print_table(("Topic", "Status", "Partitions", "Holds"), map(astuple, applied))


topics = typer.Typer()
add_command(topics, apply)
