"""`mendgate trace` and `mendgate replay`"""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mendgate.cli.operations.flags import Connection, Filters, Record, Reveal, grouped
from mendgate.cli.options import AsJson
from mendgate.errors import MendgateError

if TYPE_CHECKING:
    from mendgate.settings import Settings


@grouped
def trace(
    record: Record,
    reveal: Reveal,
    place: Connection,
    explain: Annotated[bool, typer.Option("--explain", help="Show each edit and error.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show one failure's whole history: each attempt, decision and action."""
    from mendgate.cli.operations.printing import print_trace
    from mendgate.cli.operations.session import opened, read_audit
    from mendgate.cli.terminal import print_json
    from mendgate.operations.reports.trace import failure_named, trace
    from mendgate.values.text import quote

    with opened(place.settings()) as queues:
        read_audit(queues)
        found = trace(queues, failure_named(queues, record), reveal.to(queues.settings))
    if not (found.entries or found.held):
        raise MendgateError(
            f"No decision on {quote(record)} is in the audit. It may still wait on repair, "
            "or be older than the audit's retention."
        )
    if as_json:
        for entry in found.entries:
            print_json(entry)
    else:
        print_trace(found, in_full=explain)


@grouped
def replay(filters: Filters, place: Connection, as_json: AsJson = False) -> None:
    """Show which past routes the policy in --config would change. Publishes nothing.

    What that file does not set, but for the policy, comes from your usual settings.
    """
    from dataclasses import asdict

    from mendgate.catalogue import open_catalogue
    from mendgate.cli.terminal import print_json, print_table, say
    from mendgate.deciding.child import ChildDecider
    from mendgate.kafka.cluster import Cluster
    from mendgate.operations.reports.replay import replay
    from mendgate.values.text import count

    where, (usual, new) = filters.filter(), _both_settings(place)
    changes, examples = Counter[tuple[str, ...]](), dict[tuple[str, ...], str]()
    policy = new.policy.signed_with(usual.signing_key)
    seen = skipped = 0
    settings = usual.model_copy(update={"policy": policy})
    with ChildDecider(settings, open_catalogue(usual)) as decider:
        for one in replay(Cluster(usual), where, decider):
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


def _both_settings(place: Connection) -> tuple["Settings", "Settings"]:
    """The usual settings with all but the policy of the new file over them, and the new file's."""
    import tomllib

    new, usual = place.settings(), place.settings(config=None)
    own = tomllib.loads(Path(place.config).read_text("utf-8-sig")) if place.config else {}
    return usual.model_copy(update={k: getattr(new, k) for k in own.keys() - {"policy"}}), new
