"""Open the file that a command was given, and show progress through it."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from mendgate.cli.flags import File, Value, flag
from mendgate.cli.terminal import console
from mendgate.errors import MendgateError
from mendgate.records.envelope import Incoming
from mendgate.records.files import read_failures
from mendgate.values.text import printable

_LONG_FILE = 1 << 20
_SCHEMA = "The schema of lines that have none, such as a provider's batch results."


@dataclass
class Source:
    """With a `schema`, the file may hold a batch's results, whose prompts are in `requests`."""

    file: File
    schema: Annotated[Value, flag("--schema FILE|NAME", _SCHEMA)] = None
    requests: Annotated[Path | None, flag("--requests FILE", "The batch's own requests.")] = None

    def failures(self, doing: str, *, progress: bool = True) -> Iterator[Incoming]:
        lines, requests = _records_in(self.file, doing, progress), self.requests
        if requests and self.schema is None:
            raise MendgateError("--requests goes with a batch's results, which need --schema too.")
        if self.schema is None:
            return lines
        from mendgate.cli import batches

        asked = batches.requests_by_id(_records_in(requests, "Reading", False)) if requests else {}
        return batches.as_failures(lines, batches.schema_field(self.schema), asked)


def _records_in(file: Path, doing: str, progress: bool) -> Iterator[Incoming]:
    if str(file) == "-":
        yield from read_failures(sys.stdin.buffer, "stdin")
        return
    with ExitStack() as stack:
        try:
            lines = stack.enter_context(file.open("rb"))
        except OSError as error:
            raise MendgateError(f'Cannot read "{file}": {error.strerror}.') from None
        size = file.stat().st_size
        if progress and size > _LONG_FILE and sys.stderr.isatty():
            from rich.progress import Progress

            bar = Progress(console=console(stderr=True), transient=True, redirect_stdout=False)
            watched = stack.enter_context(bar).wrap_file(lines, size, description=doing)
            yield from read_failures(iter(watched.readline, b""), printable(file.name))
        else:
            yield from read_failures(lines, printable(file.name))
