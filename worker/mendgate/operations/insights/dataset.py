"""Settled failures as an evaluation set: each as it first failed, with its final value."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from mendgate.gate.decide import Catalogue
from mendgate.gate.policy import Policy
from mendgate.operations.held import known, known_in, read_entry
from mendgate.operations.index.filters import Filter
from mendgate.operations.index.hops import Ending
from mendgate.operations.index.summary import searched_text
from mendgate.operations.insights.selection import Counted, Selected
from mendgate.operations.masking.mask import Mask
from mendgate.operations.queues import Queues
from mendgate.records.expected import EXPECTED
from mendgate.records.failure import OutputFailure
from mendgate.records.names import UnusableError
from mendgate.records.outline import history_of
from mendgate.records.result import AuditEntry
from mendgate.values.exact import Json

SUPPLIERS = {Ending.MENDED: "mending", Ending.REPAIRED: "repairer", Ending.PERSON: "person"}

_OF_THE_OLD_RUN = ("attempts", "attempts_allowed", "expires_at", "history")
_NOT_AUDITED = "whose payload is not in the audit"
_NOT_AS_IT_FAILED = "that the audit does not hold as they first failed"


def with_entries(
    queues: Queues, failures: Sequence[Counted]
) -> Iterator[tuple[Counted, AuditEntry | None, AuditEntry | None]]:
    """Each with its first audit entry and the one that tells its ending."""
    records = queues.fetcher.fetch(at for one in failures for at in (one.first, one.last))
    entries = {at: read_entry(record.value) for at, record in records.items()}
    for one in failures:
        yield one, entries.get(one.first), entries.get(one.last)


def examples(queues: Queues, selected: Selected, left_out: Counter[str]) -> Iterator[Json]:
    """Oldest first. The settled failures that it leaves out are counted in `left_out`, by cause."""
    search = selected.where
    for batch in selected.batches():
        settled = [one for one in batch if one.has_ended]
        if not search.text:  # So these need not be fetched.
            left_out.update(filter(None, map(_unsuited, settled)))
            settled = [one for one in settled if not _unsuited(one)]
        for one, first, last in with_entries(queues, settled):
            if search.text and not (first and _has_phrase(queues, first, search)):
                continue
            if not (first and last):
                left_out[_NOT_AS_IT_FAILED] += 1
            elif cause := _unsuited(one) or _obstacle(first, last, queues.settings.policy):
                left_out[cause] += 1
            else:
                yield _example(one, first, last, queues.catalogue)


def _has_phrase(queues: Queues, entry: AuditEntry, search: Filter) -> bool:
    """In what may be shown of it, or the count of those left out would tell a masked value."""
    mask = Mask(known_in(entry, queues.settings.policy)[1].mask, [entry])
    return search.finds(searched_text(mask.record(entry)))


def _unsuited(failure: Counted) -> str | None:
    if failure.cohort.tool:
        return "tool calls"
    return None if failure.ending in SUPPLIERS else "with no whole value"


def _obstacle(first: AuditEntry, last: AuditEntry, policy: Policy) -> str | None:
    """A mask withholds the values, without which nothing can be tried."""
    if "omitted" in first or "omitted" in last:
        return _NOT_AUDITED
    (failure, terms), (_, later) = (known(entry["failure"], policy) for entry in (first, last))
    if terms.mask or later.mask:
        return "under a mask"
    if not (terms.payload_in_audit and later.payload_in_audit):
        return _NOT_AUDITED
    # A person may have corrected any part of a record that they restarted.
    if not isinstance(failure, OutputFailure) or failure.restarts or "resolution" in first:
        return _NOT_AS_IT_FAILED
    return None


def as_first_failed(document: Json) -> Json:
    """Without what any gate or repairer added. What the producer's library had tried stays."""
    record = {name: value for name, value in document.items() if name not in _OF_THE_OLD_RUN}
    failure = OutputFailure.model_validate(document)
    if tried := failure.library_attempts:
        record["history"] = document["history"][: len(tried)]
    if failure.holds:
        pairs = zip(document["errors"], failure.errors or (), strict=True)
        record["errors"] = [written for written, error in pairs if error not in failure.holds]
    return record


def _example(failure: Counted, first: Json, last: Json, catalogue: Catalogue) -> Json:
    record = as_first_failed(first["failure"])
    if record.get("schema") is None:
        with suppress(UnusableError):
            name = (last["versions"]["schema"] or "").rpartition(" ")[0] or record["schema_ref"]
            schema = catalogue.find(name)[1]
            # A pydantic model's validators would be lost in a copy of its JSON Schema.
            record |= {} if schema.model else {"schema": schema.document}
    people = [entry["by"] for entry in last["supplied"] if entry["source"] == "person"]
    if last["failure"].get("context") != record.get("context"):  # Only a restart can change it.
        people += [e["restart"]["by"] for e in history_of(last["failure"]) if e.get("restart")]
    record[EXPECTED] = {
        "value": last["value"],
        "supplied_by": SUPPLIERS[Ending.PERSON if people else failure.ending],
        "by": last["resolution"]["by"] if "resolution" in last else next(iter(people), None),
        "model": last["versions"]["model"] if failure.ending is Ending.REPAIRED else None,
        "settled_at": last["time"],
    }
    return record
