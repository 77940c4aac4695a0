"""`mendgate trace` and `mendgate replay`"""

import tomllib
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from mendgate.catalogue import open_catalogue
from mendgate.cli.flags import AsJson, Deployment, flag
from mendgate.cli.printing import print_trace
from mendgate.cli.session import Filters, Record, Reveal, opened, read_audit
from mendgate.cli.terminal import print_json, print_table, say
from mendgate.deciding.child import ChildDecider
from mendgate.errors import MendgateError
from mendgate.kafka.cluster import Cluster
from mendgate.operations.reports.replay import replayed
from mendgate.operations.reports.trace import trace_of
from mendgate.settings import Settings
from mendgate.values.text import count, quote


def trace(
    record: Record,
    reveal: Reveal,
    place: Deployment,
    explain: Annotated[bool, flag("--explain", "Show each edit and error.")] = False,
    as_json: AsJson = False,
) -> None:
    with opened(place) as queues:
        read_audit(queues)
        found = trace_of(queues, record, reveal.to(queues.settings))
    if found is None:
        raise MendgateError(
            f"No decision on {quote(record)} is in the audit. It may still wait on repair, "
            "or be older than the audit's retention."
        )
    if as_json:
        print_json(*found.entries)
    else:
        print_trace(found, in_full=explain)


def replay(filters: Filters, place: Deployment, as_json: AsJson = False) -> None:
    """It publishes nothing. All else that the file does not set comes from your usual settings."""
    where, (usual, new) = filters.filter(), _both_settings(place)
    changes, examples = Counter[tuple[str, ...]](), dict[tuple[str, ...], str]()
    policy = new.policy.signed_with(usual.signing_key)
    seen = skipped = 0
    settings = usual.model_copy(update={"policy": policy})
    with ChildDecider(settings, open_catalogue(usual)) as decider:
        for one in replayed(Cluster(usual), where, decider):
            seen, skipped = seen + 1, skipped + (one.now is None)
            if as_json:
                print_json(asdict(one) | {"changed": one.changed})
            elif one.now and one.changed:
                change = (one.was.route, one.was.reason, one.now.route, one.now.reason)
                changes[change] += 1
                examples.setdefault(change, one.id)
    if as_json:
        return
    if changes:
        rows = [(f"{n:,}", *change, examples[change]) for change, n in changes.most_common()]
        print_table(("Decisions", "Was", "For", "Would be", "For", "Example"), rows)
        say()
    say(f"{changes.total():,} of {count(seen - skipped, 'decision')} would change route.", "bold")
    if skipped:
        say(f"{skipped:,} more cannot be decided again: the audit does not hold enough.", "dim")


def _both_settings(place: Deployment) -> tuple[Settings, Settings]:
    """The usual settings with all but the policy of the new file over them, and the new file's."""
    new, usual = place.settings(), place.settings(config=None)
    own = tomllib.loads(Path(place.config).read_text("utf-8-sig")) if place.config else {}
    return usual.model_copy(update={k: getattr(new, k) for k in own.keys() - {"policy"}}), new
