"""One trial: feed failures while faults strike, let the work end, and check the topics."""

import json
import random
import time
from collections import Counter
from dataclasses import dataclass

from tools.chaos.checker import check
from tools.chaos.faults import can_strike, deal
from tools.chaos.feed import Feed
from tools.chaos.fleet import Fleet
from tools.chaos.ledger import count_written, read_ledger
from tools.chaos.stories import stories

WORKERS = 3
SHIPPED_TIMEOUT = 15
PATIENCE = 180
_SHARES_AHEAD = 5


@dataclass(frozen=True)
class Plan:
    seed: int
    protocol: str
    delivery: str = "exactly-once"
    records: int = 100_000
    faults: int = 30
    gap: float = 7
    """Seconds from one fault to the next."""
    timeout: int = SHIPPED_TIMEOUT
    """Of a transaction, in seconds."""
    partitions: int = 6


@dataclass(frozen=True)
class Report:
    found: dict
    """For each way to be wrong, the keys of the failures that are."""
    crashes: list
    struck: Counter
    decisions: int
    redrives: int
    rolled_back: int
    """Audit entries that were written, and then aborted."""
    fencings: int

    @property
    def clean(self):
        return not (self.crashes or any(self.found.values()))


class Trial:
    def __init__(self, plan, kafka, folder, say=lambda text: None):
        self.plan, self.kafka, self.chance = plan, kafka, random.Random(plan.seed)
        self._say, self._struck, self._lasting = say, Counter(), {}
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "mendgate.toml").write_text(self._settings(folder))
        self.fleet = Fleet(folder, {"MENDGATE_BOOTSTRAP": kafka.bootstrap})

    def run(self):
        bootstrap = self.kafka.bootstrap
        sent = self._stories()
        with self.fleet as fleet:
            self._run_to_end(fleet.spawn("topics", "topics", "apply"))
            with Feed(bootstrap, sent) as self._feed:
                self._suffer()
            self._look_for_leftovers()
        ledger = read_ledger(bootstrap)
        decisions, redrives = (
            sum(map(len, t.values())) for t in (ledger.decisions, ledger.actions)
        )
        rolled_back = count_written(bootstrap, "repair-audit") - decisions - redrives
        counts = (decisions, redrives, rolled_back, fleet.count("fenced"))
        return Report(check(sent, ledger), fleet.crashes, self._struck, *counts)

    def _stories(self):
        return stories(self.plan.records, self.plan.seed, self.plan.timeout * 4 // 5)

    def _settings(self, folder):
        """But for the partitions and the protocol, a full trial runs the settings as shipped."""
        plan = self.plan
        lines = {
            "delivery": plan.delivery,
            "metrics_port": 0,
            "topics.partitions": plan.partitions,
            "operations.index_folder": str(folder / "index"),
            "operations.user": "chaos",
            "kafka.group.protocol": plan.protocol,
        }
        if plan.timeout != SHIPPED_TIMEOUT:
            lines["policy.max_backoff"] = 1
            lines["kafka.transaction.timeout.ms"] = plan.timeout * 1000
            if plan.protocol == "classic":
                lines["kafka.session.timeout.ms"] = plan.timeout * 1000
        return "".join(f"{name} = {json.dumps(value)}\n" for name, value in lines.items())

    def _suffer(self):
        fleet, feed = self.fleet, self._feed
        for _ in range(WORKERS):
            fleet.start_worker()
        self._until(lambda: all("partitions assigned" in w.log for w in fleet.working.values()))
        faults = self._deal()
        for number, fault in enumerate(faults, 1):
            self._strike(fault, self.plan.records * number // len(faults))
        self._until(lambda: not self._lasting and self.kafka.whole())
        fleet.kill_redrive()  # The next one has no limit on its rate.
        self._catch_up(0)
        self._say(f"{feed.sent - feed.on_their_way:,} failures have ended")

    def _deal(self):
        return deal(self.plan.faults, self.chance)

    def _can_strike(self, fault):
        return can_strike(fault, self)

    def _strike(self, fault, up_to):
        """Send this fault's share of the failures at an even pace, and strike midway."""
        feed, half = self._feed, self.plan.gap / 2
        # On a slow machine the faults would otherwise be over before most of the work began.
        self._catch_up(_SHARES_AHEAD * (up_to - feed.sent))
        self._until(lambda: self._can_strike(fault))
        self._send((feed.sent + up_to) // 2, half)
        self._until(lambda: self._can_strike(fault))
        name = fault.__name__.replace("_", " ")
        self._say(f"{name}, with {feed.sent:,} sent and {feed.on_their_way:,} on their way")
        self._struck[name] += 1
        self._lasting[fault(self)] = 0
        self._send(up_to, half)

    def _send(self, up_to, seconds):
        first, started, done = self._feed.sent, time.monotonic(), 0
        while done < 1:
            self._tick()
            done = min((time.monotonic() - started) / seconds, 1)
            self._feed.send_up_to(first + int((up_to - first) * done))

    def _tick(self):
        for fault, due in list(self._lasting.items()):
            if time.monotonic() >= due:
                try:
                    self._lasting[fault] = time.monotonic() + next(fault)
                except StopIteration:
                    del self._lasting[fault]
        self.fleet.supervise()
        self._keep_redriving()
        self._feed.watch()

    def _keep_redriving(self):
        if self.fleet.redriving is None:
            # Slower than dead letters come, so that a fault finds it at work.
            rate = max(round(self.plan.records / self.plan.faults / self.plan.gap / 50), 1)
            over = self._feed.sent == self.plan.records and not self._lasting
            self.fleet.start_redrive(*() if over else ("--rate", rate))

    def _until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"still not so after {PATIENCE} s"
            for _ in range(10):
                self._tick()

    def _catch_up(self, most):
        """Until so few are on their way, or none has ended for long: the checker will say why."""
        left, progress = self._feed.on_their_way, time.monotonic()
        while left > most and time.monotonic() - progress < PATIENCE:
            self._tick()
            if self._feed.on_their_way < left:
                left, progress = self._feed.on_their_way, time.monotonic()

    def _look_for_leftovers(self):
        """A result without its offset, or a redrive without its resolution, is done again now."""
        fleet = self.fleet
        self._stop_workers()
        fleet.start_redrive()
        self._run_to_end(fleet.redriving)
        self._run_to_end(fleet.working.pop(fleet.start_worker("last", "--exit-when-idle", 2)))

    def _stop_workers(self):
        fleet = self.fleet
        for name in list(fleet.working):
            fleet.stop_worker(name)
        for process in filter(None, [*fleet.leaving, fleet.redriving]):
            process.popen.wait(PATIENCE)
        fleet.supervise()

    def _run_to_end(self, process):
        status = process.popen.wait(PATIENCE)
        # Without transactions there are duplicates, and a redrive refuses those of what has ended.
        met_copies = self.plan.delivery == "at-least-once" and "Another copy" in process.log
        assert status == 0 or (status == 1 and met_copies), process.log
