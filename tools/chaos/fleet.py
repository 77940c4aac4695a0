"""The processes under trial: workers, which are kept at their number, and one redrive."""

import itertools
import os
import signal
from pathlib import Path

from tools.harness.stack import Process

_REDRIVE = ("dlq", "redrive", "--yes", "--reason", "RETRY_BUDGET_EXHAUSTED")


def _found_no_kafka(worker):
    """A worker that is started while no broker is up must say so, and exit."""
    return worker.log.startswith("Cannot reach Kafka") and worker.log.count("\n") == 1


class Fleet:
    def __init__(self, folder, env, repairer="tools.chaos.repairer:repair"):
        self._repairer = repairer
        own = {k: v for k, v in os.environ.items() if not k.startswith("MENDGATE_")}
        paths = [*filter(None, [own.get("PYTHONPATH")]), str(Path(__file__).parents[2])]
        self._folder, self._env = folder, own | env | {"PYTHONPATH": os.pathsep.join(paths)}
        self._numbers = itertools.count()
        self.started = []
        self.working = {}
        """The workers that no fault is holding, by name."""
        self.leaving = []
        self.redriving = None
        self.crashes = []
        """The logs of the processes that failed when nothing told them to end."""

    def spawn(self, name, *arguments):
        log = self._folder / f"{len(self.started):03}-{name}.log"
        self.started.append(Process(arguments, self._env, log))
        return self.started[-1]

    def start_worker(self, name=None, *flags):
        """Every other worker has a stable transactional id. The rest get a new one each time."""
        name = name or f"{('stable', 'random')[(n := next(self._numbers)) % 2]}-{n}"
        instance = ("--instance", name) if name.startswith("stable") else ()
        repairer = ("--repairer", self._repairer)
        self.working[name] = self.spawn(name, "run", *repairer, *instance, *flags)
        return name

    def stop_worker(self, name):
        self.leaving.append(self.working.pop(name))
        self.leaving[-1].popen.terminate()

    def start_redrive(self, *flags):
        self.redriving = self.spawn("redrive", *_REDRIVE, *flags)

    def kill_redrive(self):
        if self.redriving:
            self.redriving.kill()
        self.redriving = None

    def supervise(self):
        """Start again what has crashed, so that the trial still shows what became of the rest."""
        for name, worker in list(self.working.items()):
            if worker.popen.poll() is not None:
                if not _found_no_kafka(worker):
                    self.crashes.append(worker.log_file)
                self.start_worker(name)
        for worker in [w for w in self.leaving if w.popen.poll() is not None]:
            self.leaving.remove(worker)
            # One that is stopped while it starts has no handler for the signal yet.
            early = worker.popen.returncode == -signal.SIGTERM and '"started"' not in worker.log
            if worker.popen.returncode and not (early or _found_no_kafka(worker)):
                self.crashes.append(worker.log_file)
        if self.redriving and self.redriving.popen.poll() is not None:
            # While Kafka is down it may give up, with a message.
            if "Traceback" in self.redriving.log or self.redriving.popen.returncode not in (0, 1):
                self.crashes.append(self.redriving.log_file)
            self.redriving = None

    def count(self, event):
        return sum(process.log.count(f'"event": "{event}"') for process in self.started)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.started:
            process.kill()
