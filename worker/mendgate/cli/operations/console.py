"""`mendgate console`"""

from typing import Annotated

import typer

from mendgate.cli.operations.flags import Connection, grouped

Port = Annotated[
    int | None, typer.Option("--port", metavar="PORT", help="Default: 8080. 0 takes a free one.")
]


@grouped
def console(
    place: Connection,
    host: Annotated[
        str | None, typer.Option("--host", metavar="ADDRESS", help="Default: 127.0.0.1")
    ] = None,
    port: Port = None,
) -> None:
    """Serve the queues in a browser, and their counts to Prometheus."""
    from mendgate.cli.terminal import say
    from mendgate.console.server import serve
    from mendgate.worker.logs import configure_logs

    given = {name: flag for name, flag in {"host": host, "port": port}.items() if flag is not None}
    settings = place.settings(console=given or None)
    configure_logs(settings.log_level, settings.log_format)
    serve(settings, lambda address: say(f"The console is at {address}\nCtrl-C stops it."))
