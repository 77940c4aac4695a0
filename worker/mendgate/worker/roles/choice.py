"""Which roles a worker runs."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack

from mendgate.catalogue import open_catalogue
from mendgate.deciding.child import ChildDecider
from mendgate.errors import MendgateError
from mendgate.kafka.cluster import Cluster
from mendgate.llm.client import LlmClient
from mendgate.records.names import Kind
from mendgate.repairers.choice import choose_repairers
from mendgate.repairers.claimed import Claims
from mendgate.worker.metrics import Metrics
from mendgate.worker.roles.base import Role
from mendgate.worker.roles.delay import DelayRole
from mendgate.worker.roles.gate import GateRole
from mendgate.worker.roles.pooled import Shared
from mendgate.worker.roles.referred import JudgeRole, LookupRole
from mendgate.worker.roles.repairer import RepairerRole
from mendgate.worker.roles.untaken import WatchingDelayRole
from mendgate.worker.tracing import Tracer

_ROLES = ("gate", "delay", "repairer", "judge", "lookup", "notify")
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
    catalogue, wanted = open_catalogue(settings), settings.roles or _ROLES
    # The other roles share a second process, so that their slow records never hold up the gate.
    gates, others = (children.enter_context(ChildDecider(settings, catalogue)) for _ in range(2))
    if "gate" in wanted:
        gates.start()
        metrics.watch_child(lambda: gates.pid)
    model = LlmClient(settings, metrics.observe_model, span=tracer.span) if settings.model else None
    repairers, shared = choose_repairers(others, model), Shared(others, limits, metrics, tracer)

    def roles_for(name: str) -> Iterator[Role]:
        if name == "gate":
            yield GateRole(gates, limits, tracer)
        elif name == "delay":
            if unserved := [k for k in Kind if k not in repairers or "repairer" not in wanted]:
                yield WatchingDelayRole(cluster, unserved, limits, metrics.released.inc)
            else:
                yield DelayRole(settings.topics.default, metrics.released.inc)
        elif name == "repairer":
            for kind, repairer in repairers.items():
                claims = open_claims() if kind == Kind.TOOL_CALL else None
                yield RepairerRole(shared, kind, repairer, claims, model)
        elif name == "judge" and model and settings.judge:
            yield JudgeRole(shared, model)
        elif name == "lookup" and settings.policy.lookups:
            yield LookupRole(shared)
        elif name == "notify" and settings.webhooks:
            from mendgate.worker.roles.notify import notify_roles

            yield from notify_roles(settings, metrics)

    roles = {name: [*roles_for(name)] for name in dict.fromkeys(wanted)}
    for name in settings.roles:
        if not roles[name]:
            raise MendgateError(f"The role {name} needs {_NEEDS[name]}.")
    return [role for own in roles.values() for role in own], [
        kind for kind in Kind if kind not in repairers
    ]
