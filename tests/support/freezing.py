"""Stop a process where it stands, as a long pause or a frozen host does."""

import os
import signal
import subprocess

from tools.harness.commands import eventually


def freeze(pid):
    """Returns once every thread has stopped.

    The signal alone is not enough: on a busy machine, other threads answer requests until the one
    that took it is next scheduled.
    """
    os.kill(pid, signal.SIGSTOP)
    threads = ["ps", "-L", "-o", "state=", "-p", str(pid)]
    eventually(lambda: set(subprocess.check_output(threads, text=True).split()) == {"T"})
