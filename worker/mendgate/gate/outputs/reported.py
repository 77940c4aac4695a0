"""The producer's own errors, and which of them still stand."""

from collections.abc import Callable
from typing import NamedTuple

from mendgate.gate.lazy import lazy
from mendgate.mending import Mended
from mendgate.mending.pipeline import as_written
from mendgate.records.failure import OutputFailure, ProducerError
from mendgate.schema import Schema
from mendgate.values.exact import Json, same
from mendgate.values.faults import Fault, FaultKind
from mendgate.values.paths import Path, path_in, value_at
from mendgate.values.text import shorten


class _Reported(NamedTuple):
    path: Path
    message: str
    from_validator: bool = False


class ProducerErrors:
    def __init__(
        self, failure: OutputFailure, schema: Schema, mend: Callable[[Json, str | None], Mended]
    ) -> None:
        self._failure, self._schema, self._mend = failure, schema, mend

    def unplaced(self) -> list[str]:
        """The producer's errors without a path, unless the form of its text can explain them."""
        if not self._failure.errors:
            return []
        unplaced = [error for error in self._reported if not error.path]
        if not unplaced:
            return []
        was_valid = self._as_mended.ok and not self._as_mended.edits
        # A model that the worker runs itself, and that objects too, checks each repair again.
        unchecked = self._schema.model is None or self._as_mended.ok
        return [e.message for e in unplaced if was_valid or (e.from_validator and unchecked)]

    def standing(self, mended: Mended) -> list[Fault]:
        """The producer's errors whose value is still the one that the producer saw."""
        known = {fault.path for fault in mended.errors}
        return [
            Fault(
                FaultKind.REPORTED,
                path,
                f"the producer says: {message}",
                "a value it accepts",
                by_validator=True,
            )
            for path, message, from_validator in self._reported
            if path
            and path not in known
            and self._was_refused(value_at(mended.draft, path), path, from_validator)
        ]

    def _was_refused(self, value: Json, path: Path, from_validator: bool) -> bool:
        """A validator that refused "42" was most likely given 42, so mending does not help."""
        if same(value, value_at(self._as_written, path)):
            return True
        return from_validator and same(value, value_at(self._as_mended.draft, path))

    @lazy
    def _as_written(self) -> Json:
        return as_written(self._failure.reported_output).draft

    @lazy
    def _as_mended(self) -> Mended:
        attempts = self._failure.library_attempts
        last = attempts[-1] if attempts else self._failure
        return self._mend(self._failure.reported_output, last.finish_reason)

    @lazy
    def _reported(self) -> list[_Reported]:
        return [
            _Reported((), shorten(error, 500)) if isinstance(error, str) else self._placed(error)
            for error in self._failure.errors or ()
            if isinstance(error, str) or not error.held
        ]

    def _placed(self, error: ProducerError) -> _Reported:
        path = path_in(self._as_written, error.path or "")
        return _Reported(path, shorten(error.message or "invalid", 500), error.from_validator)
