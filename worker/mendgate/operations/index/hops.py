"""What the figures need of one audit entry. Nothing in it is under a mask."""

from enum import StrEnum
from typing import NamedTuple

from mendgate.gate.policy import Policy, PolicyTerms
from mendgate.operations.held import QUEUES
from mendgate.operations.index.fields import Standing, changes_of, fault_marks, standings_of
from mendgate.operations.masking.mask import WITHHELD, Mask
from mendgate.records.framing import is_by_id
from mendgate.records.names import Risk, Route
from mendgate.records.outline import history_of, outline, tokens_in
from mendgate.records.topology import REPAIR
from mendgate.values.exact import Json
from mendgate.values.text import shorten

UNNAMED_TOOL = "(not in the audit)"


class Ending(StrEnum):
    MENDED = "mended"
    REPAIRED = "repaired"
    PARTIAL = "partial"
    FALLBACK = "fallback"
    PERSON = "by_person"
    REJECTED = "rejected"
    HELD = "held"
    UNDER_WAY = "under_way"


class Cohort(NamedTuple):
    """What failures are grouped and filtered by."""

    schema: str | None
    tool: str | None
    prompt_version: str | None
    model: str | None
    risk: str | None
    reason: str
    recipient: str | None


class Link(NamedTuple):
    """Which entries of one id belong together. It may be published twice, or fail again."""

    first_failure: str | None
    """A digest, and the schema's name. None where a stored entry has no payload to make it from."""
    length: int | None
    """Of the failure's history. None where an entry of format 1 left it out."""
    route: str
    """Where the failure is afterwards. One that was closed stays on its queue."""
    action: str | None
    """A person's."""
    restarted: bool
    """Its history ends in a restart, which a user's own tool may write with no audited action."""

    def may_lead_to(self, later: "Link") -> bool:
        """A person acts on what the gate held, and the gate decides again on what was sent on."""
        if later.action:
            return self.route in QUEUES and not self.action
        grew = self.length is None or later.length is None or later.length > self.length
        if self.route in QUEUES:
            return grew and later.restarted
        return self.route == Route.REPAIR_RETRY and (grew or bool(self.action))


class Hop(NamedTuple):
    link: Link
    ending: str
    """The failure's, if nothing follows."""
    attempts: int
    tokens: dict[str, int]
    """By the request that spent them, so that entries which repeat one count it once."""
    proposes: bool
    """The gate offers a proposal, or the person took a value as it was offered."""
    label: str | None
    """The id as it may be shown, if a mask changes it."""
    cohort: Cohort
    faults: list[str]
    """As marks, such as `field:/total` and `fault:missing`."""
    found_schema: bool
    """The cohort's schema is the name and version that the catalogue gave."""
    standings: dict[str, list[Standing]]
    """Of the values that the gate holds for a reviewer."""
    changes: list[str] | None
    """The paths that the person changed."""


_ENDINGS: dict[str | None, Ending] = {
    Route.PARTIAL_SALVAGE: Ending.PARTIAL,
    Route.TOOL_FALLBACK: Ending.FALLBACK,
    Route.HUMAN_REVIEW: Ending.HELD,
    Route.DEAD_LETTER: Ending.HELD,
    Route.REPAIR_RETRY: Ending.UNDER_WAY,
    REPAIR: Ending.UNDER_WAY,
    None: Ending.REJECTED,
}


def hop_of(entry: Json, policy: Policy, declared: frozenset[str]) -> Hop:
    """Raises ValueError, LookupError, TypeError or AttributeError for another program's record."""
    facts = _outline_of(entry)
    link, terms = link_of(entry, facts), _terms(entry, facts, policy)
    mask = Mask(terms.mask, [entry], declared)
    # An entry without its payload does not tell which values the id might hold.
    label = WITHHELD if mask and "omitted" in entry else mask.text(entry["id"])
    tokens = {str(place): int(spent) for place, spent in facts["tokens"].items()}
    if "judge" in entry:
        request = entry["received"]["value_sha256"][:12] if link.length is None else link.length
        tokens[f"judge {request}"] = tokens_in(entry["judge"].get("usage"))
    charged = entry["route"] == Route.REPAIR_RETRY
    attempts = max(int(facts["attempts"]), int(entry["attempts"]) - charged)
    ending = _ending(entry, attempts, facts["by_person"])
    if link.action:
        changed = link.action == "edit" and "edited_by_person" in facts["edits"]
        proposes = link.route == Route.REPAIRED and not changed
    else:
        proposes = "proposal" in entry or "proposal" in entry.get("omitted", ())
    is_held = ending is Ending.HELD and not facts["tool"]
    return Hop(
        link=link,
        ending=ending,
        attempts=attempts,
        tokens=tokens,
        proposes=proposes,
        label=None if label == entry["id"] else label,
        cohort=_cohort(entry, facts, terms),
        faults=[] if link.action else fault_marks(entry, mask),
        found_schema=bool(entry["versions"]["schema"]),
        standings=standings_of(entry, mask, is_named=bool(facts["schema"])) if is_held else {},
        changes=changes_of(entry, mask) if link.action else None,
    )


def link_of(entry: Json, facts: Json = None) -> Link:
    """`facts` are its outline, if that is in hand."""
    facts, done = facts or _outline_of(entry), entry.get("resolution", {})
    length, route = facts["history_length"], done.get("sent_to") or entry["route"]
    return Link(
        f"{facts['first_failure']} {facts['schema']}" if "first_failure" in facts else None,
        None if length is None else int(length),
        str(Route.REPAIR_RETRY if route == REPAIR else route),
        done.get("action"),
        any("restart" in attempt for attempt in history_of(entry["failure"])[-1:]),
    )


def _outline_of(entry: Json) -> Json:
    if "omitted" not in entry:
        return outline(entry)
    versions, is_call = entry["versions"], "failure_summary" in entry["decision"]
    # An entry of format 1 has neither its payload nor an outline, and tells only this much.
    return entry.get("outline") or {
        "schema": (versions["schema"] or "").rpartition(" ")[0] or None,
        "tool": UNNAMED_TOOL if is_call else None,
        "prompt_version": versions["prompt"],
        "model": versions["model"],
        "risk": None,
        "history_length": entry.get("history_length"),
        "attempts": 0,
        "tokens": {entry["received"]["value_sha256"][:12]: tokens_in(entry.get("usage"))},
        "edits": ["edited_by_person"],
        "by_person": False,
    }


def _cohort(entry: Json, facts: Json, terms: PolicyTerms) -> Cohort:
    """Its schema is as the catalogue resolved it. One without a name goes by its digest."""
    name, _, digest = (entry["versions"]["schema"] or "").rpartition(" ")
    risks = ((facts["risk"] or "").strip().upper(), terms.risk)
    return Cohort(
        schema=None if facts["tool"] else _name(name or facts["schema"] or digest),
        tool=_name(facts["tool"]),
        prompt_version=_name(facts["prompt_version"]),
        model=_name(facts["model"]),
        risk=str(next((risk for risk in reversed(Risk) if risk in risks), Risk.MEDIUM)),
        reason=str(entry["decision"]["reason_code"]),
        recipient=_name(entry["recommended_recipient"]),
    )


def _terms(entry: Json, facts: Json, policy: Policy) -> PolicyTerms:
    unread = entry["rule"] == "a" and entry["decision"]["reason_code"] == "MALFORMED_RECORD"
    schema, tool = facts["schema"], facts["tool"]
    if unread or tool == UNNAMED_TOOL or not (schema or tool) or is_by_id(schema or ""):
        untitled = not unread and entry["failure"] and not (schema or tool)
        return policy if untitled else policy.for_unknown
    return policy.terms_named(schema and schema.partition("@")[0], tool)


def _ending(entry: Json, attempts: int, by_person: bool) -> Ending:
    acted = "resolution" in entry
    sent_to = entry["resolution"]["sent_to"] if acted else entry["route"]
    if sent_to != Route.REPAIRED:
        return _ENDINGS[sent_to]
    return Ending.PERSON if acted or by_person else Ending.REPAIRED if attempts else Ending.MENDED


def _name(name: str | None) -> str | None:
    return shorten(name, 200) if name else None
