"""Have a command's own process bring about a fault, at one exact step of its work."""

import os
import signal
import sys

HOOK = """
import itertools, os, signal
from mendgate.kafka.producer import Producer
from tests.support.freezing import freeze

original, calls = Producer.{step}, itertools.count(1)

def interrupted(producer, *arguments):
    if next(calls) == {batch}:
        {fault}
    return original(producer, *arguments)

Producer.{step} = interrupted
"""


def freezing(stack, node, batch, step="commit_transaction"):
    """The variables of a process that freezes the broker, just before one step of its Nth batch."""
    return _hooked(stack, batch=batch, step=step, fault=f"freeze({node.process.pid})")


def kill_before_commit(stack, batch, *arguments):
    """Run a command that is killed when Kafka has its Nth batch, in an open transaction."""
    kill = "producer.flush(); os.kill(os.getpid(), signal.SIGKILL)"
    env = _hooked(stack, batch=batch, step="commit_transaction", fault=kill)
    stack.command(*arguments, env=env, status=-signal.SIGKILL, process=True)


def _hooked(stack, **when):
    (folder := stack.folder / "hook").mkdir(exist_ok=True)
    (folder / "sitecustomize.py").write_text(HOOK.format(**when))
    # A cached hook would pass for this one, if it has the same length and is of the same second.
    return {"PYTHONPATH": os.pathsep.join([str(folder), *sys.path]), "PYTHONDONTWRITEBYTECODE": "1"}
