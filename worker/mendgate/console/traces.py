"""One failure's trace."""

from starlette.responses import Response

from mendgate.console.context import Context
from mendgate.operations.reports.trace import Trace, failure_named, trace_of
from mendgate.records.result import explanation


def page(context: Context) -> Response:
    """Links name a position, since an id may hold what is masked. A POST reveals free text."""
    queues, asked = context.queues, context.request.query_params.get("id", "").strip()
    person = context.person
    reveal_to = person.name if person and context.request.method == "POST" else None

    def read() -> Trace:
        if context.site.refresher.audit.caught_up:
            queues.catch_up_audit()
        return trace_of(queues, failure_named(queues, asked), reveal_to)

    found = context.ask(read) if asked else None
    return context.page(
        "trace.html",
        asked=asked,
        trace=found if found and (found.entries or found.held) else None,
        explanation=explanation,
    )
