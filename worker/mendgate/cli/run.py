"""`mendgate run`"""

import gc
import signal
from dataclasses import dataclass
from typing import Annotated

from mendgate.cli.flags import Deployment, Value, Values, flag, many
from mendgate.worker.logs import configure_logs
from mendgate.worker.supervisor import Worker

_ROLES = "Run only gate, delay, repairer, judge, lookup or notify."
_INSTANCE = "A stable name, unique among live workers, so that a restart takes over at once."
_REPLAY = "Where the group has no offsets, handle again what is already done."
_METRICS = "For /metrics, /healthz, /readyz. Default 9464; 0 is off."


@dataclass
class WorkerFlags:
    """Each is the setting of that name."""

    delivery: Annotated[
        Value, flag("--delivery MODE", "exactly-once (default) or at-least-once.")
    ] = None
    roles: Annotated[Values, many("--role ROLE", _ROLES)] = None
    repairer: Annotated[
        Value, flag("--repairer MODULE:FUNCTION", "Your own function, called for each due repair.")
    ] = None
    concurrency: Annotated[
        int | None, flag("--concurrency N", "Calls in flight in each role. Default: 32")
    ] = None
    instance: Annotated[Value, flag("--instance NAME", _INSTANCE)] = None
    exit_when_idle: Annotated[
        float | None, flag("--exit-when-idle SECONDS", "Exit after this long with nothing to do.")
    ] = None
    replay: Annotated[bool | None, flag("--replay", _REPLAY)] = None
    metrics_port: Annotated[int | None, flag("--metrics-port PORT", _METRICS)] = None


def run(place: Deployment, flags: WorkerFlags) -> None:
    """Workers that share a group share the partitions. SIGTERM or Ctrl-C stops one cleanly."""
    settings = place.settings(**vars(flags))
    configure_logs(settings.log_level, settings.log_format)
    worker = Worker(settings)
    gc.freeze()  # What exists by now lives as long as the worker.

    def stop(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # A second signal ends the process at once.
        worker.stop_requested = True

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)
    worker.run()
