"""Which roles a worker runs."""

from collections.abc import Callable
from contextlib import ExitStack

from mendgate.catalogue import open_catalogue
from mendgate.deciding.child import ChildDecider
from mendgate.errors import MendgateError
from mendgate.kafka.cluster import Cluster
from mendgate.llm.client import LlmClient
from mendgate.records.names import Kind
from mendgate.repairers.arguments import ArgumentRepairer
from mendgate.repairers.choice import choose_repairers
from mendgate.repairers.claimed import Claims
from mendgate.repairers.judge import Judge
from mendgate.repairers.lookup import Lookups
from mendgate.worker.metrics import Metrics
from mendgate.worker.roles.base import Role
from mendgate.worker.roles.delay import DelayRole
from mendgate.worker.roles.gate import GateRole
from mendgate.worker.roles.judge import JudgeRole
from mendgate.worker.roles.lookup import LookupRole
from mendgate.worker.roles.repairer import RepairerRole
from mendgate.worker.roles.traced import TracedDecider
from mendgate.worker.roles.untaken import WatchingDelayRole
from mendgate.worker.tracing import Tracer

_NEEDS = {
    "repairer": "a model (MENDGATE_MODEL_URL and MENDGATE_MODEL) or --repairer",
    "judge": "judge = true",
    "lookup": "a tool whose policy names a lookup",
    "notify": "a table under [webhooks]",
}


def build_roles(
    cluster: Cluster,
    limits: dict[str, int],
    metrics: Metrics,
    tracer: Tracer,
    open_claims: Callable[[], Claims],
    children: ExitStack,
) -> tuple[list[Role], list[Kind]]:
    """The roles, and the kinds of failure that the settings give no repairer."""
    settings = cluster.settings
    catalogue = open_catalogue(settings)
    # The other roles share a second process, so that their slow records never hold up the gate.
    gates, others = (children.enter_context(ChildDecider(settings, catalogue)) for _ in range(2))
    if "gate" in (settings.roles or ["gate"]):
        gates.start()
        metrics.watch_child(lambda: gates.pid)
    decider = TracedDecider(others, limits, tracer)
    client = (
        LlmClient(settings, metrics.observe_model, span=tracer.span) if settings.model else None
    )
    repairers = choose_repairers(others, client)
    served = repairers if "repairer" in (settings.roles or ["repairer"]) else {}
    claims = {Kind.TOOL_CALL: open_claims()} if Kind.TOOL_CALL in served else {}
    delay = DelayRole(settings.topics.default, metrics.released.inc)
    if unserved := [kind for kind in Kind if kind not in served]:
        delay = WatchingDelayRole(cluster, unserved, limits, metrics.released.inc)
    corrector = ArgumentRepairer(others, client) if client and claims else None
    offered: dict[str, list[Role]] = {
        "gate": [GateRole(gates, limits, tracer)],
        "delay": [delay],
        "repairer": [
            RepairerRole(
                kind, each, settings, limits, metrics, tracer, claims.get(kind), corrector, client
            )
            for kind, each in repairers.items()
        ],
        "judge": [],
        "lookup": [],
        "notify": [],
    }
    if settings.webhooks and "notify" in (settings.roles or offered):
        from mendgate.worker.roles.notify import notify_roles

        offered["notify"] = notify_roles(settings, metrics)
    if settings.policy.lookups and "lookup" in (settings.roles or offered):
        lookups = Lookups(settings.policy, settings.lookup_timeout)
        offered["lookup"].append(LookupRole(decider, lookups, metrics))
    if client and settings.judge:
        offered["judge"].append(JudgeRole(decider, Judge(others, client), client, metrics))
    for name in settings.roles:
        if not offered[name]:
            raise MendgateError(f"The role {name} needs {_NEEDS[name]}.")
    roles = [role for name in dict.fromkeys(settings.roles or offered) for role in offered[name]]
    return roles, [kind for kind in Kind if kind not in repairers]
