"""The line of policy that would let a call like this one through, for whoever knows the tool."""

import re
from collections.abc import Iterable, Iterator

from mendgate.gate.rule import Ruling
from mendgate.gate.tools.case import CallCase
from mendgate.gate.tools.codes import is_error_status, status_code
from mendgate.records.failure import PINNED
from mendgate.records.names import Reason
from mendgate.values.exact import dumps
from mendgate.values.text import shorten


def ways_back(case: CallCase, ruling: Ruling) -> Iterator[str]:
    failure, terms = case.failure, case.terms
    if ruling.reason is Reason.SEMANTIC_DRIFT:
        if names := [name for name in case.drifted if name not in terms.pinned]:
            yield how_to_unpin(failure.tool, [*terms.unpinned, *names])
        elif case.latest.outcome.error_type == PINNED:
            yield shorten(case.latest.outcome.error_message or "", 600)
    if ruling.reason is not Reason.OUTCOME_UNKNOWN or case.in_doubt is None:
        return
    outcome, tool, table = case.in_doubt.outcome, shorten(failure.tool, 100), _table(failure.tool)
    where = f"under {table}" if failure.idempotent is None else "in its reports"
    yield f"If calling {tool} twice does no harm, set `idempotent = true` {where}."
    if outcome.effect == "unknown":
        yield (
            "Its client may have sent an earlier request, or cannot show that it sent none. Turn "
            "off the client's own retries, and send an idempotency key or report the `effect`."
        )
    elif is_error_status(outcome.status) and not outcome.partial_results:
        code = status_code(outcome.status)
        listed = _list([*terms.refusals, int(code) if re.fullmatch(r"-?[0-9]+", code) else code])
        line = f"`refusals = {listed}` under {table}"
        yield f"If {tool} answers {code} only before it acts, set {line}."


def how_to_unpin(tool: str, names: Iterable[str]) -> str:
    return f"To allow such a change, set `unpinned = {_list(names)}` under {_table(tool)}."


def _table(tool: str) -> str:
    key = tool if re.fullmatch(r"[A-Za-z0-9_-]+", tool) else dumps(tool).decode()
    return f"[policy.tools.{shorten(key, 200)}]"


def _list(items: Iterable[int | str]) -> str:
    return shorten(f"[{', '.join(dumps(item).decode() for item in items)}]", 400)
