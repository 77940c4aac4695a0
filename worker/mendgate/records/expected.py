"""The value that a dataset's failure is known to have ended in."""

from contextlib import suppress
from dataclasses import replace

from mendgate.records.envelope import Incoming
from mendgate.values.exact import Json, dumps, loads
from mendgate.values.paths import ABSENT

EXPECTED = "expected"


def lift_expected(record: Incoming) -> tuple[Incoming, Json]:
    """The record without its known value, so that no repairer sees it, and that value or ABSENT."""
    if record.value and b'"supplied_by"' in record.value:
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            document = loads(record.value)
            if (expected := document.pop(EXPECTED)).keys() >= {"value", "supplied_by"}:
                return replace(record, value=dumps(document)), expected["value"]
    return record, ABSENT
