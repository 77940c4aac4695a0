"""Run `mendgate` as its users do."""

import os
import subprocess
import sys
import time

from tools.harness.samples import exact

MENDGATE = [sys.executable, "-m", "mendgate"]


def mendgate(*arguments, stdin=None, env=None, cwd=None, status=0, timeout=120):
    """The finished command. Pass status=None to accept any exit status."""
    done = subprocess.run(
        [*MENDGATE, *map(str, arguments)],
        input=stdin.encode() if isinstance(stdin, str) else stdin or b"",
        capture_output=True,
        env={**os.environ, **(env or {})},
        cwd=cwd,
        timeout=timeout,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return as_expected(done, status)


def as_expected(done, status):
    assert "Traceback" not in done.stderr, done.stderr
    assert status in (None, done.returncode), f"Exit {done.returncode}: {done.stdout}{done.stderr}"
    return done


def json_lines(done):
    return [exact(line) for line in done.stdout.split("\n") if line]


def eventually(condition, seconds=60):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.05)
    return value
