"""One test's topics, workers and readers on real Kafka."""

from concurrent.futures import ThreadPoolExecutor
from unittest import mock

from confluent_kafka import IsolationLevel, TopicPartition
from confluent_kafka.admin import OffsetSpec

from mendgate.records.topology import WORKER_ROLES, group_of
from mendgate.worker import supervisor
from tests.support.commands import eventually, mendgate
from tests.support.raw import is_ending_transactions
from tools.harness import stack
from tools.harness.stack import Process


class Stack(stack.Stack):
    def command(self, *arguments, env=None, **options):
        return mendgate(*arguments, env={**self.env, **(env or {})}, cwd=self.folder, **options)

    def drain(self, *flags, until=lambda: True, **options):
        """Run a worker in this process until it has caught up, and `until()` is true.

        It must be the group's only worker. Records that wait in a delay topic do not keep it.
        """
        done = lambda worker: self._caught_up(worker) and until()  # noqa: E731
        with mock.patch("mendgate.cli.run.Worker", _worker_that_stops_when(done)):
            return self.command("run", "--metrics-port", 0, *flags, **options)

    def run_until_idle(self, *flags, **options):
        """For where --exit-when-idle or the process is the point. `drain` is quicker and surer."""
        return self.command("run", "--exit-when-idle", 0.5, "--metrics-port", 0, *flags, **options)

    def read(self, *topics, **options):
        """A commit returns before the broker has written its markers, a partition at a time."""
        eventually(lambda: not any(map(is_ending_transactions, self.bootstrap.split(","))))
        return super().read(*topics, **options)

    def __exit__(self, *error):
        """Each worker that starts with a backlog asks after every group of its roles."""
        self.admin.delete_consumer_groups([group_of(role, self.group) for role in WORKER_ROLES])
        super().__exit__(*error)

    def _caught_up(self, worker):
        # Positions come before ends, so that a record which one role hands to another is seen.
        pulses = [(p.topics, dict(p.positions)) for r, p in worker.pulses.items() if r != "delay"]
        if not all(positions for _, positions in pulses):
            return False
        for topics, positions in pulses:
            if any((positions.get(p) or 0) < end for p, end in self._ends(topics).items()):
                return False
        # Readers see a transaction only once the broker has written its markers.
        names = worker.settings.topics.actual
        written = {names[topic] for role in worker.roles for topic in role.writes}
        return self._ends(written, IsolationLevel.READ_COMMITTED) == self._ends(written)


def _worker_that_stops_when(done):
    class Worker(supervisor.Worker):
        def run(self):
            with ThreadPoolExecutor(1) as pool:
                running = pool.submit(super().run)
                try:
                    eventually(lambda: running.done() or done(self))
                finally:
                    self.stop_requested = True
            running.result()

    return Worker
