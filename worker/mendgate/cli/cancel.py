"""`mendgate cancel`"""

from typing import Annotated

import typer

from mendgate.cli.flags import AsJson, Connection
from mendgate.cli.terminal import print_json, say
from mendgate.kafka.cancelling import cancel_calls
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.reading import Tail
from mendgate.operations.closing import close_cancelled
from mendgate.records import headers
from mendgate.records.names import Action, Kind
from mendgate.records.topology import AUDIT

TOO_LATE = 3


def cancel(
    failure_id: Annotated[str, typer.Argument(metavar="ID", help="The failure's id.")],
    place: Connection,
    as_json: AsJson = False,
) -> None:
    """It cannot be undone. Exits with 3 if a repairer's call has taken effect, or may have."""
    cluster = Cluster(place.settings())
    refused = cancel_calls(cluster, failure_id, cluster.settings.operations.user)
    with Tail(cluster, [AUDIT]) as audit:
        labels = (record.headers for record in audit.to_end())
        own = [each for each in labels if headers.last(each, headers.ID) == failure_id]
    calls = [each for each in own if headers.last(each, headers.KIND) == Kind.TOOL_CALL]
    worked = any(headers.last(each, headers.DECISION) == Action.ACCEPT for each in calls)
    in_time = refused and not worked
    closed = close_cancelled(cluster, failure_id) if calls else 0
    if closed and not as_json:
        say("It was held, and is now closed. If its first call may have acted, check that.")
    if as_json:
        print_json({"id": failure_id, "in_time": in_time, "known": bool(calls), "closed": closed})
    elif not in_time:
        late = "a call has worked" if worked else "a call is under way, or may have taken effect"
        say(f'Too late for "{failure_id}": {late}. No further call will be made.')
    elif calls:
        say(f'Cancelled "{failure_id}" in time. No further call will be made.')
    else:
        say(
            f'Cancelled "{failure_id}", but the audit shows no tool call with this id. '
            "If it has yet to be decided, no call will be made. Otherwise check the id."
        )
    if not in_time:
        raise typer.Exit(TOO_LATE)
