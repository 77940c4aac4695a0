"""Check a set-up, and name the fix for each thing that is wrong."""

import math
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from mendgate.catalogue import open_registry
from mendgate.catalogue.folder import FolderCatalogue
from mendgate.errors import MendgateError, UnavailableError
from mendgate.kafka.claim_topic import without_claims
from mendgate.kafka.cluster import Cluster, is_embedded
from mendgate.kafka.delivery import Transactions
from mendgate.kafka.groups import UNSEEN_GROUPS, assigned_topics, list_groups, sees_all_groups
from mendgate.kafka.topics import require_foreign
from mendgate.llm.chat import LlmError
from mendgate.llm.client import LlmClient
from mendgate.records import topology
from mendgate.records.names import Route
from mendgate.records.signing import NO_SIGNING_KEY
from mendgate.records.topology import group_of
from mendgate.repairers.function import FunctionRepairer
from mendgate.repairers.lookup import load_lookups
from mendgate.settings import Settings
from mendgate.worker.rivals import rivalry
from mendgate.worker.roles.repairer import NAMES

_LAG = "max.compaction.lag.ms"


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    status: Literal["ok", "warning", "failed"]
    message: str


def examine(settings: Settings) -> Iterator[Check]:
    yield from _or_failed("schemas", _catalogue(settings))
    yield from _or_failed("registry", _registry(settings))
    yield from _policy(settings)
    yield from _or_failed("lookup", _lookups(settings))
    yield from _or_failed("function", _function(settings))
    yield from _or_failed("model", _models(settings))
    yield _witness(settings)
    yield from _or_failed("broker", _broker(Cluster(settings)))


def _or_failed(name: str, checks: Iterator[Check]) -> Iterator[Check]:
    """The checks, until one raises what is wrong."""
    try:
        yield from checks
    except MendgateError as error:
        yield Check(name, "failed", str(error))


def _catalogue(settings: Settings) -> Iterator[Check]:
    entries = FolderCatalogue(settings.schemas, settings.schema_models).entries()
    versions = [entry for by_version in entries.values() for entry in by_version.values()]
    broken = [entry for entry in versions if isinstance(entry, str)]
    yield from (Check("schemas", "failed", why) for why in broken)
    if not (versions or settings.registry):
        yield Check("schemas", "ok", "No catalogue, so each record must bring its own schema.")
    elif not broken:
        yield Check("schemas", "ok", f"{len(versions)} in the catalogue.")


def _registry(settings: Settings) -> Iterator[Check]:
    if settings.registry:
        registry = open_registry(settings)
        yield Check("registry", "ok", f"{len(registry.subjects())} subjects at {registry.address}.")


def _policy(settings: Settings) -> Iterator[Check]:
    if settings.brake.share is None:
        fix = "Set share = 0.2 under [brake], so a missing schema cannot empty the topic."
        yield Check("brake", "warning", f"It is off. {fix}")
    else:
        yield Check("brake", "ok", f"Stops past {settings.brake.share:.0%} of recent records.")
    if settings.lacks_signing_key:
        yield Check("restarts", "failed", NO_SIGNING_KEY)
    elif settings.signing_key is None:
        risk = "whoever may write to repair can restart a failure in a reviewer's name"
        yield Check("restarts", "warning", f"They are not signed, so {risk}. Set signing_key.")
    else:
        yield Check("restarts", "ok", "They must be signed.")


def _lookups(settings: Settings) -> Iterator[Check]:
    if targets := load_lookups(settings.policy):
        yield Check("lookup", "ok", f"{', '.join(targets)} can be imported.")


def _function(settings: Settings) -> Iterator[Check]:
    if settings.repairer:
        FunctionRepairer(settings.repairer, settings.repairer_timeout)
        yield Check("function", "ok", f"{settings.repairer} can be imported.")


def _models(settings: Settings) -> Iterator[Check]:
    if not settings.model:
        return
    brief = settings.model_copy(update={"model_timeout": min(settings.model_timeout, 20)})
    client = LlmClient(brief)
    others = [m for terms in settings.policy.all_terms for m in (terms.model, terms.fallback_model)]
    others += _second_models(settings)
    for model in filter(None, dict.fromkeys([settings.model, settings.judge_model, *others])):
        try:
            client.probe(model)
            yield Check("model", "ok", f"{model} answers at {client.address}.")
        except LlmError as error:
            cause = f"{model}: {client.describe(error)}. {error.detail}".strip()
            yield Check("model", "failed", f"{cause} The repairer pauses until it answers.")


def _second_models(settings: Settings) -> list[str]:
    named = [settings.second_model, *(terms.second_model for terms in settings.policy.all_terms)]
    return [model for model in dict.fromkeys(named) if model and model != settings.model]


def _witness(settings: Settings) -> Check:
    if models := _second_models(settings):
        return Check("witness", "ok", f"Second readings are by {', '.join(models)}.")
    held = "a value that a model was pressed for goes to a person unless the source vouches for it"
    fix = "A second model (second_model), or `trusted` in the policy, would settle more of them."
    return Check("witness", "warning" if settings.model else "ok", f"With one model, {held}. {fix}")


def _broker(cluster: Cluster) -> Iterator[Check]:
    if is_embedded(metadata := cluster.metadata()):
        yield Check("broker", "warning", "This is the embedded broker, which keeps nothing.")
        return
    yield Check("broker", "ok", f"{len(metadata.brokers)} at {cluster.settings.bootstrap}.")
    yield from _or_failed("transactions", _transactions(cluster))
    yield from _or_failed("topics", _topics(cluster))


def _transactions(cluster: Cluster) -> Iterator[Check]:
    if cluster.settings.delivery == "exactly-once":
        Transactions(cluster, f"{cluster.settings.group}-doctor-{uuid.uuid4().hex[:8]}").close()
        yield Check("transactions", "ok", "The broker accepts them.")
    else:
        yield Check("transactions", "warning", "Delivery is at-least-once: a crash can duplicate.")


def _topics(cluster: Cluster) -> Iterator[Check]:
    policy = cluster.settings.policy
    optional = [topology.CLAIMS, topology.ACTS, *([] if policy.lookups else [topology.LOOKUP])]
    topics = [t for t in topology.TOPICS if t.name not in optional or cluster.has(t.name)]
    cluster.require(topic.name for topic in topics)
    require_foreign(cluster, policy.bare)
    yield Check("topics", "ok", f"All {len(topics)} exist.")
    yield _claims(cluster)
    yield from _topic_settings(cluster, topics)
    try:
        yield from _consumers(cluster)
    except UnavailableError as error:
        yield Check("consumers", "warning", f"Cannot list groups. {error}")


def _claims(cluster: Cluster) -> Check:
    if not cluster.has(topology.CLAIMS):
        return Check("claims", "failed", without_claims(cluster))
    configs = cluster.configs([topology.CLAIMS, topology.REPAIR, Route.REPAIR_RETRY]).values()
    stated = [int(config.get("retention.ms", -1)) for config in configs]
    claims, *guarded = (math.inf if ms < 0 else ms for ms in stated)
    name, needed = cluster.names[topology.CLAIMS], sum(guarded)
    if claims < needed or next(iter(configs)).get("retention.bytes", "-1") != "-1":
        fix = f"Set retention.ms={-1 if needed == math.inf else needed} and retention.bytes=-1."
        return Check("claims", "warning", f'"{name}" forgets calls, which are then held. {fix}')
    return Check("claims", "ok", f'"{name}" outlasts the records that it guards.')


def _topic_settings(cluster: Cluster, topics: list[topology.Topic]) -> Iterator[Check]:
    names = [topic.name for topic in topics]
    configs, limits = cluster.configs(names), cluster.limits(names)
    if not all(configs.values()):
        fix = "Grant DescribeConfigs on the topics, or the worker assumes they take 1 MiB."
        yield Check("topic settings", "warning", f"They cannot be read. {fix}")
        return
    found = []
    for topic in topics:
        name, config, wanted = cluster.names[topic.name], configs[topic.name], topic.config
        if config["cleanup.policy"] != wanted["cleanup.policy"]:
            found.append((name, "may lose records", "cleanup.policy", wanted))
        if topic.retention_days is None and wanted["cleanup.policy"] == "delete":
            limited = [key for key in ("retention.ms", "retention.bytes") if config[key] != "-1"]
            found += [(name, "lets open records expire unseen", k, {k: "-1"}) for k in limited]
        if _LAG in wanted and int(config.get(_LAG, 0)) > int(wanted[_LAG]):
            found.append((name, "may keep erased notes", _LAG, wanted))
        if topic.holds in ("result", "audit") and limits[topic.name] < 2 * limits[topology.REPAIR]:
            larger = {"max.message.bytes": str(4 * limits[topology.REPAIR])}
            found.append((name, "is too small for large results", "max.message.bytes", larger))
    for name, problem, key, values in found:
        yield Check("topic settings", "warning", f'"{name}" {problem}. Set {key}={values[key]}.')
    if not found:
        yield Check("topic settings", "ok", "Retention and size limits are sound.")


def _consumers(cluster: Cluster) -> Iterator[Check]:
    repair, retry = cluster.names[topology.REPAIR], cluster.names[Route.REPAIR_RETRY]
    live: dict[str, list[str]] = {}
    for group, members in list_groups(cluster).items():
        is_delay = group.endswith(group_of("delay", ""))  # It reads retries, and repairs none.
        for topic in assigned_topics(members) - ({retry} if is_delay else set()):
            live.setdefault(topic, []).append(group)
    if not sees_all_groups(cluster):
        yield Check("consumers", "warning", UNSEEN_GROUPS)
    if trouble := rivalry(cluster, topology.WORKER_ROLES):
        yield Check("workers", "failed", trouble)
    elif repair in live:
        yield Check("workers", "ok", f'"{repair}" is read by {", ".join(live[repair])}.')
    else:
        yield Check("workers", "warning", f'Nothing reads "{repair}". Start: mendgate run')
    policy = cluster.settings.policy
    if policy.lookups and (lookups := cluster.names[topology.LOOKUP]) not in live:
        fix = "Start: mendgate run --role lookup"
        yield Check("lookups", "warning", f'Nothing reads "{lookups}". {fix}')
    own = {group_of(role, cluster.settings.group): kind for kind, role in NAMES.items()}
    if len(live.get(retry, ())) == 1 and live[retry][0] in own:
        only = f'Only kind {own[live[retry][0]]} has a repairer, so the other waits on "{retry}".'
        yield Check("repairers", "warning", f"{only} If you send it, give it one or a budget of 0.")
    elif retry in live:
        yield Check("repairers", "ok", f'"{retry}" is read by {", ".join(live[retry])}.')
    elif not any(terms.budget for terms in policy.all_terms):
        yield Check("repairers", "ok", "The budget is 0, so none is needed.")
    else:
        fix = "Run a repairer, or set the policy's budget to 0."
        yield Check("repairers", "warning", f'Nothing reads "{retry}". {fix}')
