"""The producer's own errors, and which of them still stand.

They may come from rules that the schema lacks, so mending clears only an error that it explains.
"""

from collections.abc import Callable

from mendgate.gate.lazy import lazy
from mendgate.gate.outputs.error_shapes import Origin, ReportedError, read_error
from mendgate.mending import Mended, Stage
from mendgate.mending.pipeline import as_written
from mendgate.records.failure import OutputFailure
from mendgate.schema import Schema
from mendgate.values.exact import same
from mendgate.values.faults import Fault, FaultKind
from mendgate.values.paths import ABSENT, Path, path_in, value_at

_RENAMING = ("key_style", "alias")


class ProducerErrors:
    def __init__(self, failure: OutputFailure, schema: Schema, mend: Callable[..., Mended]) -> None:
        self._failure, self._schema, self._mend = failure, schema, mend

    def unplaced(self) -> list[str]:
        """The unexplained errors without a path. Nothing can show that a repair answers them."""
        if not self._failure.errors:
            return []
        return [error.message for error in self._unexplained if not error.place]

    def standing(self, mended: Mended) -> list[Fault]:
        """The unexplained errors whose value is still, in meaning, the one that was refused."""
        known, refused = {fault.path for fault in mended.errors}, self._as_mended.draft
        placed = ((self._path_of(e), e.message) for e in self._unexplained if e.place)
        return [
            Fault(
                FaultKind.REPORTED,
                path,
                f"the producer says: {message}",
                "a value it accepts",
                by_validator=True,
            )
            for path, message in placed
            if path not in known and same(value_at(mended.draft, path), value_at(refused, path))
        ]

    @lazy
    def _unexplained(self) -> list[ReportedError]:
        given = (e for e in self._failure.errors or () if isinstance(e, str) or not e.held)
        return [error for error in map(read_error, given) if not self._is_explained(error)]

    def _is_explained(self, error: ReportedError) -> bool:
        mended, written = self._as_mended, self._as_written
        path = path_in(written.draft, error.place)
        # At the place of a string, it is about the JSON inside that.
        is_inner = bool(path) and isinstance(value_at(written.draft, path), str)
        if error.origin is Origin.PARSER and not is_inner:
            unread = any(fault.kind is not FaultKind.INVALID for fault in written.errors)
            in_a_string = any(edit.kind == "double_encoding" for edit in mended.edits)
            return unread or in_a_string or any(e.stage is Stage.SYNTAX for e in written.edits)
        if error.origin is Origin.OWN_RULE:
            # A model that the worker runs itself, and that objects too, checks each repair again.
            return not error.place and self._schema.model is not None and not mended.ok
        if error.origin is Origin.UNKNOWN:
            return False
        # A schema validator's error is explained where this schema objects too, or did before
        # mending. Otherwise the producer's schema is the stricter one.
        if any(fault.path[: len(path)] == path for fault in mended.errors):
            return True
        changed = not same(value_at(written.draft, path), value_at(mended.draft, path))
        return error.origin in (Origin.FORM, Origin.PARSER) and changed

    def _path_of(self, error: ReportedError) -> Path:
        """In the mended value, from which a wrapper may be gone and whose keys may be restyled."""
        draft = self._as_mended.draft
        path = path_in(self._as_written.draft if draft is ABSENT else draft, error.place)
        edits = (edit for edit in self._as_mended.edits if edit.path[:-1] == path[:-1])
        renamed = (e.path for e in edits if e.kind in _RENAMING and (e.before,) == path[-1:])
        return next(renamed, path)

    @lazy
    def _as_written(self) -> Mended:
        return as_written(self._failure.reported_output)

    @lazy
    def _as_mended(self) -> Mended:
        attempts = self._failure.library_attempts
        last = attempts[-1] if attempts else self._failure
        return self._mend(self._failure.reported_output, last.finish_reason)
