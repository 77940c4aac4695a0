"""`mendgate erase`"""

import os
import time
from typing import Annotated

from mendgate.cli.flags import AsJson, Deployment, Values, flag, many
from mendgate.cli.session import Filters, Person
from mendgate.cli.terminal import print_json, print_table, say
from mendgate.errors import MendgateError
from mendgate.operations.erasing import Erasing, Found
from mendgate.operations.held import QUEUES
from mendgate.operations.queues import Queues
from mendgate.values.exact import Json
from mendgate.values.text import count, quote, shorten
from mendgate.values.times import iso_time


def erase(
    person: Person,
    place: Deployment,
    key: Annotated[Values, many("--key KEY", "A Kafka key, or an act's ARGUMENT=VALUE.")] = None,
    id: Annotated[Values, many("--id ID", "This failure.")] = None,
    yes: Annotated[bool, flag("--yes -y", "Erase. It cannot be undone.")] = False,
    dry_run: Annotated[bool, flag("--dry-run", "Only say what is where. The default.")] = False,
    as_json: AsJson = False,
) -> None:
    """It reads every topic, so give several at once. If it is killed, run it again."""
    where, erases = Filters(key=key, id=id).filter(), yes and not dry_run
    if not (where.keys or where.ids):
        raise MendgateError("Say whose records to erase, with --key or --id.")
    with Queues(place.settings()) as queues:
        erasing = Erasing(queues, set(map(os.fsencode, where.keys)), set(where.ids))
        if erases:
            erasing.erase(person.name(queues.settings))
        names, found = queues.cluster.names, erasing.found
        configs = queues.cluster.configs(found)
    topics = [_listed(names.get(t, t), own, configs[t], t in QUEUES) for t, own in found.items()]
    dates = [one["gone_by"] for one in topics if not one["removed"]]
    gone_by = max(dates) if dates and all(dates) else None
    new = sorted(erasing.failures - erasing.earlier)
    earlier = len(erasing.failures) - len(new)
    ids = [] if erases else new  # An id may be personal, so it is shown only until it is erased.
    unmatched, spared = sorted(map(os.fsdecode, erasing.unmatched)), sorted(erasing.spared)
    if as_json:
        totals = {"dry_run": not erases, "failures": len(new), "erased_earlier": earlier}
        named = {"ids": ids, "unmatched": unmatched, "spared": spared}
        print_json(totals | named | {"topics": topics, "gone_by": gone_by})
        return
    if unmatched:
        given = ", ".join(map(quote, unmatched))
        say(f"No topic has a record with the Kafka key or id: {given}", "yellow")
    if spared:
        given = shorten(", ".join(map(quote, spared)), 1000)
        say(
            f"Records that have no key may be another's, so only --id erases them: {given}",
            "yellow",
        )
    if not topics:
        return
    print_table(("Topic", "Records", "Expires", "Gone by"), (_row(t, erases) for t in topics))
    say()
    if new:
        say(f"{'Erased' if erases else 'Would erase'} {count(len(new), 'failure')}.", "bold")
    if earlier:
        say(f"Erased earlier: {count(earlier, 'failure')}.")
    if ids:
        say(shorten(f"Not yet erased: {', '.join(map(quote, ids))}", 1000))
    if gone_by:
        say(f"The last copy is gone from Kafka by {gone_by[:10]}.")
    elif dates:
        say("Some copies have no date: see Erasure in docs/operating.md for the topics' settings.")
    if not erases and (new or any(one["removed"] for one in topics)):
        say("Nothing was changed. To erase, add --yes.", "dim")


def _listed(name: str, found: Found, config: dict[str, str], removed: bool) -> Json:
    dates = None if removed else found.dates(config, time.time())
    return {
        "topic": name,
        "records": found.records,
        "removed": removed,
        "last_copy": iso_time(found.last),
        "expires": dates and iso_time(dates[0]),
        "gone_by": dates and iso_time(dates[1]),
    }


def _row(one: Json, erases: bool) -> tuple[str, ...]:
    dates = [(one[name] or "no limit")[:10] for name in ("expires", "gone_by")]
    removal = ["", "removed" if erases else "at once"]
    return one["topic"], f"{one['records']:,}", *(removal if one["removed"] else dates)
