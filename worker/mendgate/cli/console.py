"""`mendgate console`"""

from typing import Annotated

from mendgate.cli.flags import Deployment, Port, Value, flag
from mendgate.cli.terminal import say
from mendgate.console.server import serve
from mendgate.worker.logs import configure_logs


def console(
    place: Deployment,
    host: Annotated[Value, flag("--host ADDRESS", "Default: 127.0.0.1")] = None,
    port: Port = None,
) -> None:
    settings = place.settings(console={"host": host, "port": port})
    configure_logs(settings.log_level, settings.log_format)
    serve(settings, lambda address: say(f"The console is at {address}\nCtrl-C stops it."))
