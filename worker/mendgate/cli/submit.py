"""`mendgate submit`"""

from mendgate.cli.options import AsJson, Bootstrap, Config, File, Kafka, Prefix, settings_from


def submit(
    file: File,
    bootstrap: Bootstrap = None,
    as_json: AsJson = False,
    config: Config = None,
    prefix: Prefix = None,
    kafka: Kafka = None,
) -> None:
    """Publish a file of failures to the repair topic.

    A line that is no failure is published as it is, and the worker dead-letters it with its reason.
    To see that first, use `mendgate check`.
    """
    from mendgate.cli.source import failures_in
    from mendgate.cli.terminal import print_json, say
    from mendgate.kafka.cluster import Cluster
    from mendgate.kafka.submit import submit_failures
    from mendgate.topology import REPAIR
    from mendgate.values.text import count

    cluster = Cluster(settings_from(config, bootstrap=bootstrap, prefix=prefix, kafka=kafka))
    sent = submit_failures(cluster, failures_in(file, "Publishing"))
    if as_json:
        print_json({"topic": cluster.names[REPAIR], "published": sent})
    else:
        say(f'Published {count(sent, "record")} to "{cluster.names[REPAIR]}".')
