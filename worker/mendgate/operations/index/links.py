"""Which audit entries of one id belong together. It may be published twice, or fail again."""

from typing import NamedTuple

from mendgate.operations.held import QUEUES
from mendgate.records.names import Route
from mendgate.records.outline import history_of, outline
from mendgate.records.topology import REPAIR
from mendgate.values.exact import Json


class Link(NamedTuple):
    first_failure: str | None
    """A digest. None where a stored entry has no payload to make it from."""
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


def link_of(entry: Json, facts: Json = None) -> Link:
    """`facts` are its outline, if that is in hand."""
    omitted, done = "omitted" in entry, entry.get("resolution", {})
    facts = facts or (entry.get("outline", {}) if omitted else outline(entry))
    length = entry.get("history_length") if omitted else facts["history_length"]
    route = done.get("sent_to") or entry["route"]
    return Link(
        facts.get("first_failure"),
        None if length is None else int(length),
        str(Route.REPAIR_RETRY if route == REPAIR else route),
        done.get("action"),
        any("restart" in attempt for attempt in history_of(entry["failure"])[-1:]),
    )
