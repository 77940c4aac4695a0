"""`mendgate run`"""

import gc
import signal
from typing import Annotated

import typer

from mendgate.cli.options import Bootstrap, Config, Kafka, Prefix, Schemas, settings_from


def run(
    bootstrap: Bootstrap = None,
    group: Annotated[
        str | None, typer.Option(metavar="NAME", help="Consumer group. Default: mendgate")
    ] = None,
    delivery: Annotated[
        str | None, typer.Option(metavar="MODE", help="exactly-once (default) or at-least-once.")
    ] = None,
    roles: Annotated[
        list[str] | None,
        typer.Option(
            "--role",
            metavar="ROLE",
            help="Run only gate, delay, repairer, judge, lookup or notify. Repeatable.",
        ),
    ] = None,
    repairer: Annotated[
        str | None,
        typer.Option(
            metavar="MODULE:FUNCTION", help="Your own function, called for each due repair."
        ),
    ] = None,
    concurrency: Annotated[
        int | None, typer.Option(metavar="N", help="Calls in flight in each role. Default: 32")
    ] = None,
    instance: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="A stable name, unique among live workers, so that a restart takes over at once.",
        ),
    ] = None,
    exit_when_idle: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Exit after this long with nothing to do."),
    ] = None,
    replay: Annotated[
        bool,
        typer.Option(
            "--replay", help="Where the group has no offsets, handle again what is already done."
        ),
    ] = False,
    metrics_port: Annotated[
        int | None,
        typer.Option(
            metavar="PORT", help="For /metrics, /healthz, /readyz. Default 9464; 0 is off."
        ),
    ] = None,
    config: Config = None,
    schemas: Schemas = None,
    prefix: Prefix = None,
    kafka: Kafka = None,
) -> None:
    """Run the worker.

    Workers that share a group share the partitions. SIGTERM or Ctrl-C stops one cleanly.
    """
    from mendgate.worker.logs import configure_logs
    from mendgate.worker.supervisor import Worker

    settings = settings_from(
        config,
        bootstrap=bootstrap,
        group=group,
        delivery=delivery,
        roles=roles or None,
        repairer=repairer,
        concurrency=concurrency,
        instance=instance,
        exit_when_idle=exit_when_idle,
        replay=replay or None,
        metrics_port=metrics_port,
        schemas=schemas,
        prefix=prefix,
        kafka=kafka,
    )
    configure_logs(settings.log_level, settings.log_format)
    worker = Worker(settings)
    gc.freeze()  # What exists by now lives as long as the worker.

    def stop(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # A second signal ends the process at once.
        worker.stop_requested = True

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)
    worker.run()
