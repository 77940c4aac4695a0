"""Run the roles of one worker process, each in its own thread, and stop them together."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import structlog

from mendgate.errors import MendgateError
from mendgate.kafka.claim_log import ClaimLog
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.erasures import Erasures
from mendgate.kafka.groups import UNSEEN_GROUPS, sees_all_groups
from mendgate.kafka.topics import require_foreign
from mendgate.records.names import Kind
from mendgate.records.signing import NO_SIGNING_KEY
from mendgate.records.topology import REPAIR
from mendgate.repairers.claimed import Claims
from mendgate.settings import Settings
from mendgate.waiting import PerProcess
from mendgate.worker.health import serve
from mendgate.worker.lag import measure_lag
from mendgate.worker.logs import forward_client_logs
from mendgate.worker.metrics import Metrics
from mendgate.worker.rivals import refuse_rivals
from mendgate.worker.roles.choice import build_roles
from mendgate.worker.roles.repairer import NAMES
from mendgate.worker.runner import Runner
from mendgate.worker.tracing import open_tracer

_LAG_SECONDS = 3


class Worker:
    def __init__(self, settings: Settings) -> None:
        """Checks the set-up. Raises MendgateError."""
        if settings.lacks_signing_key:
            raise MendgateError(NO_SIGNING_KEY)
        self.settings, self.metrics = settings, Metrics()
        self.stop_requested = False
        """A plain flag, since a signal handler must take no lock."""
        self._stop = threading.Event()
        self._cluster = Cluster(settings)
        self._error: BaseException | None = None
        limits: dict[str, int] = {}
        self._tracer = open_tracer(settings.spans)
        self._claim_log: ClaimLog | None = None
        self._erasures = PerProcess(lambda: Erasures(self._cluster))
        with ExitStack() as children:
            self.roles, self.unrepaired = build_roles(
                self._cluster, limits, self.metrics, self._tracer, self._open_claims, children
            )
            topics = dict.fromkeys(t for role in self.roles for t in (*role.reads, *role.writes))
            self._cluster.require(topics)
            require_foreign(self._cluster, [t for role in self.roles for t in role.reads_foreign])
            limits.update(self._cluster.limits({*topics, REPAIR}))
            writers = [role.name for role in self.roles if role.writes]
            self._is_blind = bool(writers) and not sees_all_groups(self._cluster)
            refuse_rivals(self._cluster, writers)
            erasures = children.enter_context(closing(self._erasures())) if writers else None
            self._children = children.pop_all()
        self._runners = [
            Runner(r, self._cluster, limits, self.metrics, self._stop, erasures) for r in self.roles
        ]
        self.pulses = {runner.role.name: runner.pulse for runner in self._runners}
        for name, pulse in self.pulses.items():
            self.metrics.watch(name, pulse)

    def run(self) -> None:
        """Until a stop is requested, the worker is idle for long enough, or a role fails."""
        settings, log = self.settings, structlog.get_logger()
        with self._children, ExitStack() as stack:
            stack.callback(self._tracer.close)
            if settings.metrics_port:
                address = (settings.metrics_host, settings.metrics_port)
                stack.enter_context(serve(*address, self.metrics.registry, self.pulses))
                self._spawn(self._watch_lag, "lag", stack)
            forward_client_logs()
            log.info("started", roles=list(self.pulses), delivery=settings.delivery)
            self._announce_repairers()
            if self._is_blind:
                log.warning(UNSEEN_GROUPS)
            if self._claim_log:
                stack.enter_context(self._claim_log)
            for runner in self._runners:
                self._spawn(runner.run, runner.role.name, stack)
            stack.callback(self._stop.set)
            self._wait()
        if self._error:
            raise self._error
        log.info("stopped")

    @contextmanager
    def in_background(self) -> Iterator[Future[None]]:
        """Run for as long as the block lasts, and then raise what has stopped it, if anything."""
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(self.run)
            try:
                yield running
            finally:
                self.stop_requested = True
            running.result()

    def _open_claims(self) -> Claims:
        self._claim_log = ClaimLog(self._cluster)
        return Claims(self._claim_log, self.settings.policy, self._erasures)

    def _announce_repairers(self) -> None:
        if self.unrepaired and not self.settings.roles:
            topic, kinds = self._cluster.names["repair-retry"], " or ".join(self.unrepaired)
            structlog.get_logger().warning(
                f"No repairer is configured for kind {kinds}, so {topic} is yours to consume. "
                "If nothing will, set the policy's budget to 0, or repairs wait for days before "
                "they go to a person."
            )

    def _wait(self) -> None:
        patience, pulses = self.settings.exit_when_idle, self.pulses.values()
        standstills: dict[str, str | None] = dict.fromkeys(self.pulses)
        while not (self.stop_requested or self._stop.wait(0.05)):
            self._log_changes(standstills)
            if log := self._claim_log:
                reading = None if log.caught_up else "reading the claims"
                self.pulses[NAMES[Kind.TOOL_CALL]].preparing = reading
            if patience is not None and all(pulse.idle_seconds > patience for pulse in pulses):
                if paused := next((pulse.paused for pulse in pulses if pulse.paused), None):
                    self._error = MendgateError(f"Records are left, because {paused}")
                return

    def _log_changes(self, standstills: dict[str, str | None]) -> None:
        """From here, since a role's own loop may be what stands still."""
        for role, pulse in self.pulses.items():
            if (cause := pulse.standstill) != standstills[role]:
                standstills[role] = cause
                if cause:
                    structlog.get_logger().error("not ready", role=role, cause=cause)
                else:
                    structlog.get_logger().info("moving again", role=role)

    def _watch_lag(self) -> None:
        while not self._stop.wait(_LAG_SECONDS):
            measure_lag(self._cluster, self.pulses, self.metrics)

    def _spawn(self, work: Callable[[], None], name: str, stack: ExitStack) -> None:
        def guarded() -> None:
            try:
                work()
            except BaseException as error:
                self._error = self._error or error
                self._stop.set()

        thread = threading.Thread(target=guarded, name=name)
        thread.start()
        stack.callback(thread.join)
