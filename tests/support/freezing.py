"""Stop a process where it stands, as a long pause or a frozen host does."""

import os
import signal
import subprocess
from pathlib import Path

from tools.harness.commands import eventually

FREEZES_BEFORE_A_COMMIT = {"PYTHONPATH": str(Path(__file__).with_name("self_freezing"))}
"""A worker's variables. From outside, only luck would catch it at that moment."""


def freeze(pid):
    """The signal alone is not enough: on a busy machine, other threads answer requests until the
    one that took it is next scheduled.
    """
    os.kill(pid, signal.SIGSTOP)
    wait_until_frozen(pid)


def wait_until_frozen(pid):
    threads = ["ps", "-L", "-o", "state=", "-p", str(pid)]
    eventually(lambda: set(subprocess.check_output(threads, text=True).split()) == {"T"})
