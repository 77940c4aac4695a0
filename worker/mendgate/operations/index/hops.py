"""What the figures need of one audit entry. Nothing in it is under a mask."""

from enum import StrEnum
from typing import NamedTuple

from mendgate.gate.policy import Policy, PolicyTerms
from mendgate.operations.index.faults import faults_of
from mendgate.operations.index.links import Link, link_of
from mendgate.operations.index.verdicts import Standing, changes_of, standings_of
from mendgate.operations.masking import WITHHELD, Mask
from mendgate.records.framing import is_by_id
from mendgate.records.names import Risk, Route
from mendgate.records.outline import outline, tokens_in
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
    fields: list[str]
    kinds: list[str]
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
_RISKS = [str(risk) for risk in Risk]


def hop_of(entry: Json, policy: Policy, declared: frozenset[str]) -> Hop:
    """Raises ValueError, LookupError, TypeError or AttributeError for another program's record."""
    omitted = "omitted" in entry
    facts = entry.get("outline") or (_of_format_1(entry) if omitted else outline(entry))
    schema, tool = _schema_name(facts, entry["versions"]["schema"]), facts["tool"]
    terms = _terms(entry, facts, policy)
    mask, label = Mask(terms.mask, [entry], declared), None
    if mask:
        # An entry without its payload does not tell which values the id might hold.
        label = WITHHELD if omitted else mask.text(entry["id"])
    link = link_of(entry, facts)
    length, action = link.length, link.action
    request = entry["received"]["value_sha256"][:12] if length is None else length
    tokens = {str(place): int(spent) for place, spent in facts["tokens"].items()}
    if "judge" in entry:
        tokens[f"judge {request}"] = tokens_in(entry["judge"].get("usage"))
    charged = entry["route"] == Route.REPAIR_RETRY
    attempts = max(int(facts["attempts"]), int(entry["attempts"]) - charged)
    ending = _ending(entry, attempts, facts["by_person"])
    cohort = Cohort(
        schema=_name(schema),
        tool=_name(tool),
        prompt_version=_name(facts["prompt_version"]),
        model=_name(facts["model"]),
        risk=_risk(facts["risk"], terms),
        reason=str(entry["decision"]["reason_code"]),
        recipient=_name(entry["recommended_recipient"]),
    )
    if action:
        changed = action == "edit" and "edited_by_person" in facts["edits"]
        proposes = entry["resolution"]["sent_to"] == Route.REPAIRED and not changed
    else:
        proposes = "proposal" in entry or "proposal" in entry.get("omitted", ())
    faults = ([], []) if action else faults_of(entry, mask)
    shown = None if label == entry["id"] else label
    is_held = ending is Ending.HELD and not tool
    standings = standings_of(entry, mask, is_named=bool(facts["schema"])) if is_held else {}
    review = standings, changes_of(entry, mask) if action else None
    found_schema = bool(entry["versions"]["schema"])
    return Hop(
        link,
        ending,
        attempts,
        tokens,
        proposes,
        shown,
        cohort,
        *faults,
        found_schema,
        *review,
    )


def _of_format_1(entry: Json) -> Json:
    """What can still be told of an entry that has neither its payload nor an outline."""
    versions, is_call = entry["versions"], "failure_summary" in entry["decision"]
    name, named, _ = (versions["schema"] or "").rpartition(" ")
    return {
        "schema": name if named else None,
        "tool": UNNAMED_TOOL if is_call else None,
        "prompt_version": versions["prompt"],
        "model": versions["model"],
        "risk": None,
        "attempts": 0,
        "tokens": {entry["received"]["value_sha256"][:12]: tokens_in(entry.get("usage"))},
        "edits": ["edited_by_person"],
        "by_person": False,
    }


def _schema_name(facts: Json, version: str | None) -> str | None:
    """As the catalogue resolved it. A schema without a name goes by its digest."""
    name, _, digest = (version or "").rpartition(" ")
    return None if facts["tool"] else name or facts["schema"] or digest or None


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


def _risk(own: str | None, terms: PolicyTerms) -> str:
    stated = [str(risk) for risk in ((own or "").strip().upper(), terms.risk) if risk in _RISKS]
    return max(stated, key=_RISKS.index, default=str(Risk.MEDIUM))


def _name(name: str | None) -> str | None:
    return shorten(name, 200) if name else None
