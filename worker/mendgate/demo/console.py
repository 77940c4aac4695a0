"""The console on the demo's broker, with an index that ends with it."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from mendgate.console.server import serve
from mendgate.demo.history import past_entries
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.wire import Writer
from mendgate.settings import Settings

_PAST_FAILURES = 240


def serve_demo(settings: Settings, announce: Callable[[str], None], *, history: bool) -> None:
    if history:
        writer = Writer(Cluster(settings))
        writer.write(past_entries(_PAST_FAILURES, time.time()))
        writer.flush()
    with tempfile.TemporaryDirectory() as folder:
        operations = settings.operations.model_copy(update={"index_folder": Path(folder)})
        serve(settings.model_copy(update={"operations": operations}), announce)
