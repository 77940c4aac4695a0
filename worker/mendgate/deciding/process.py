"""Start and end one child process, and the three things that it shares with its parent."""

import mmap
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mendgate.deciding.channel import PLACE_BYTES, Channel
from mendgate.deciding.serving import serve

_MEMORY = "/dev/shm"
_PROGRAM = (
    "import sys; sys.path[:] = sys.argv[4:]; "
    "from mendgate.deciding.serving import serve; serve(*map(int, sys.argv[1:4]))"
)


class Process:
    """It leads a process group of its own, so Ctrl-C reaches only the parent."""

    _wait: Callable[[], int]

    def __init__(self, import_path: list[str]) -> None:
        ours, theirs = socket.socketpair()
        lifeline, self._lifeline = os.pipe()
        shared = (theirs.detach(), lifeline, _shared_file())
        self.channel = Channel(ours)
        self.place = memoryview(mmap.mmap(shared[2], PLACE_BYTES)).cast("i")
        """Holds the index of the item that the child is working on."""
        try:
            self.pid = self._fork(shared) if _may_fork() else self._spawn(shared, import_path)
        except OSError:
            self._close()
            raise
        finally:
            for descriptor in shared:
                os.close(descriptor)

    def usage(self) -> tuple[float, float]:
        """Its seconds of processor time and its megabytes of memory. Only Linux tells them."""
        try:
            stat = Path(f"/proc/{self.pid}/stat").read_bytes().rpartition(b")")[2].split()
        except OSError:
            return 0, 0
        user, system, pages = int(stat[11]), int(stat[12]), int(stat[21])
        return (user + system) / os.sysconf("SC_CLK_TCK"), pages * mmap.PAGESIZE / 1e6

    def end(self) -> str:
        """Kill it, and whatever a validator has started. Says how it ended."""
        for send in (os.killpg, os.kill):
            with suppress(ProcessLookupError, PermissionError):
                send(self.pid, signal.SIGKILL)
        self._close()
        status = self._wait()
        return f"exit status {status}" if status >= 0 else signal.strsignal(-status) or "a signal"

    def _close(self) -> None:
        self.channel.close()
        os.close(self._lifeline)

    def _fork(self, shared: tuple[int, int, int]) -> int:
        if not (pid := os.fork()):
            try:
                os.setpgid(0, 0)
                self._close()
                serve(*shared)
            finally:
                os._exit(1)
        self._wait = lambda: os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        return pid

    def _spawn(self, shared: tuple[int, int, int], import_path: list[str]) -> int:
        import subprocess

        command = [sys.executable, "-c", _PROGRAM, *map(str, shared), *import_path]
        started = subprocess.Popen(command, pass_fds=shared, process_group=0)
        self._wait = started.wait
        return started.pid


def _may_fork() -> bool:
    """A fork spares the imports, but would copy the locks that other threads hold.

    Only Linux lists the threads that native libraries, such as librdkafka, have started.
    """
    return len([*Path("/proc/self/task").glob("*")]) == 1


def _shared_file() -> int:
    """A container may have no folder to write to but this one, which is in memory."""
    with tempfile.TemporaryFile(dir=_MEMORY if os.access(_MEMORY, os.W_OK) else None) as file:
        file.write(bytes(PLACE_BYTES))
        return os.dup(file.fileno())
