"""The console on the demo's broker, with an index that ends with it."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from mendgate.console.server import serve
from mendgate.settings import Settings


def serve_demo(settings: Settings, announce: Callable[[str], None]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        operations = settings.operations.model_copy(update={"index_folder": Path(folder)})
        serve(settings.model_copy(update={"operations": operations}), announce)
