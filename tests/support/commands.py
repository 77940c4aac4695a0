"""Run `mendgate` in a test: in this process, unless the process is the point."""

import gc
import io
import logging
import os
import signal
import sys
import threading
from contextlib import ExitStack, chdir, contextmanager
from subprocess import CompletedProcess
from unittest import mock

import structlog

from mendgate import cli
from mendgate.cli import terminal
from tools.harness import commands
from tools.harness.commands import MENDGATE, eventually, json_lines


def mendgate(*arguments, process=False, **options):
    """The finished command. It takes stdin, env, cwd, and status (None accepts any).

    Pass process=True to run commands side by side, to load a user's module, or to see what C
    libraries write to standard error. That costs about a second.
    """
    return (commands.mendgate if process else _in_this_process)(*arguments, **options)


def _in_this_process(*arguments, stdin=None, env=None, cwd=None, status=0):
    assert threading.current_thread() is threading.main_thread(), "in a thread, pass process=True"
    argv = ["mendgate", *map(str, arguments)]
    given = stdin.encode() if isinstance(stdin, str) else stdin or b""
    out, err = _stream(), _stream(errors="backslashreplace")
    with (
        surroundings(env, cwd),
        mock.patch.multiple(sys, argv=argv, stdin=_stream(given), stdout=out, stderr=err),
    ):
        code = _exit_status()
    done = CompletedProcess(argv, code, *(s.buffer.getvalue().decode() for s in (out, err)))
    return commands.as_expected(done, status)


def _stream(data=b"", errors="strict"):
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", errors, write_through=True)


def _exit_status():
    try:
        cli.main()
    except SystemExit as ended:
        if isinstance(ended.code, str):
            print(ended.code, file=sys.stderr)
            return 1
        return ended.code or 0
    return 0


@contextmanager
def surroundings(env=None, cwd=None):
    """A command's variables and folder. What it sets for its whole process is undone after."""
    with ExitStack() as undo:
        variables = {name: os.fspath(value) for name, value in (env or {}).items()}
        undo.enter_context(mock.patch.dict(os.environ, variables))
        undo.enter_context(chdir(cwd or "."))
        undo.enter_context(mock.patch.object(sys, "path", [*sys.path]))
        undo.enter_context(mock.patch.object(logging.getLogger("librdkafka"), "handlers", []))
        for number in (signal.SIGINT, signal.SIGTERM):
            undo.callback(signal.signal, number, signal.getsignal(number))
        undo.callback(structlog.configure, **structlog.get_config())
        undo.callback(gc.unfreeze)
        undo.callback(terminal.console.cache_clear)
        terminal.console.cache_clear()
        yield
