"""Withhold every value of a record. From an operator who has asked, hide only the named fields."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import Any, TypeVar, cast

from mendgate import mending
from mendgate.operations.masking.parts import Part, each_part
from mendgate.operations.masking.texts import MASK, hidden, labelled, spellings
from mendgate.records.names import Reason
from mendgate.schema.masks import declared_names, is_under, steps_of
from mendgate.values.exact import Json, as_text
from mendgate.values.limits import TooLargeError, in_range
from mendgate.values.paths import ABSENT, Path, leaves, pointer, steps_in

Record = TypeVar("Record", bound=Mapping[str, Any])

WITHHELD = "[withheld]"
MAX_SPELLINGS = 5_000
"""With more of them in one record's masked values, its every text is hidden whole."""

_INDEX = re.compile(r"[0-9]{1,3}")
_FIXED_VALUES = frozenset({"const", "default", "examples"})
_QUOTING_NOTHING = (Reason.UNKNOWN_SCHEMA, Reason.SCHEMA_VERSION_MISMATCH)


class Mask:
    """Over the results or audit entries of one failure. It is false if it names no field.

    `declared` are the names of the catalogue's fields. Only `Queues` may make one `revealed`,
    once the audit has it who asked.
    """

    def __init__(
        self,
        masks: Iterable[str],
        records: Sequence[Mapping[str, Any]],
        declared: Iterable[str] = (),
        *,
        revealed: bool = False,
    ) -> None:
        self._masks, self._records = {steps_of(mask) for mask in masks}, records
        self.withholds = bool(self._masks) and not revealed
        self.declared = set(declared) if self._masks else set()
        """Any other key may be data, as in `{"Ramona Vance": 5}`."""
        for record in records if self._masks else ():
            failure = record["failure"] if isinstance(record["failure"], dict) else {}
            self.declared |= declared_names([failure.get("schema"), failure.get("parameters")])
            missing = (error for error in record["errors"] if error.get("code") == "missing")
            self.declared |= {error["path"].rpartition("/")[2] for error in missing}

    def __bool__(self) -> bool:
        return bool(self._masks)

    def record(self, record: Record) -> Record:
        if not self:
            return record
        shown, own = each_part(record, self._part), record["decision"]
        for name in own.keys() & {"rationale", "failure_summary"} if self.withholds else ():
            harmless = own["reason_code"] in _QUOTING_NOTHING
            shown["decision"][name] = own[name] if harmless else _from_codes(shown)
        return cast(Record, shown)

    def fields(self, value: Json, at: Path = ()) -> Json:
        """A value in its own shape, as far as that may be shown."""
        if self.covers(at):
            return MASK
        if isinstance(value, list | tuple):
            return [self.fields(item, at) for item in value]
        if isinstance(value, dict):
            shown: dict[str, Json] = {}
            for key, item in value.items():
                name = self._key(key, at)
                own = self.fields(item, (*at, key)) if name == key else WITHHELD
                shown[f"{name} {len(shown)}" if name in shown else name] = own
            return shown
        if self.withholds:
            return WITHHELD
        text = "" if value is None or isinstance(value, bool) else as_text(value)
        return value if (visible := self.text(text)) == text else visible

    def text(self, text: str) -> str:
        """With the named fields' values hidden. Unless revealed, that suffices only for an id."""
        if not self:
            return text
        return MASK if len(self._spellings) > MAX_SPELLINGS else hidden(text, self._spellings)

    def path(self, written: str) -> str:
        path = tuple(map(str, steps_in(written))) if self else ()
        steps = (s if _INDEX.fullmatch(s) else self._key(s, path[:n]) for n, s in enumerate(path))
        return pointer(tuple(steps)) if path else written

    def covers(self, path: Path) -> bool:
        return any(is_under(steps, path) for steps in self._masks)

    def _key(self, key: str, within: Path) -> str:
        is_named = any(is_under(steps[-1:], [key]) for steps in self._masks)
        if not self or is_named or key in self.declared:
            return key
        if self.covers(within):
            return MASK
        return WITHHELD if self.withholds else self.text(key)

    def _part(self, value: Json, at: Path, kind: Part) -> Json:
        if kind == "path":
            return self.path(value)
        if value in (None, "", [], {}):
            return value
        if kind == "key":
            return [self._key(key, ()) for key in value]
        if kind == "label" and isinstance(value, str | int):
            return self.text(value) if isinstance(value, str) else value
        return WITHHELD if self.withholds and kind != "fields" else self.fields(value, at)

    @cached_property
    def _spellings(self) -> set[str]:
        found = set[str]()
        for steps in self._masks:  # A broken answer may have lost the path, and kept the name.
            found |= self._under(steps) or (self._under(steps[-1:]) if steps[1:] else set())
        # The one that still showed would tell the other.
        return found | {"true", "false"} if found & {"true", "false"} else found

    def _under(self, steps: tuple[str, ...]) -> set[str]:
        found = set[str]()

        def learn(value: Json, at: Path, kind: Part) -> None:
            for path, leaf in leaves(value, at) if kind not in ("about", "path") else ():
                if is_under(steps, path) and (kind != "schema" or _FIXED_VALUES.intersection(path)):
                    found.update(*map(spellings, _texts(leaf)))
                for written in labelled(leaf, steps) if isinstance(leaf, str) else ():
                    found.update(*map(spellings, _readings(written)))

        for record in self._records:
            each_part(record, learn)
        return found


def _readings(written: str) -> list[str]:
    if written[0] in "[{":
        with suppress(TooLargeError):
            if (draft := mending.mend(written, True).draft) is not ABSENT:
                return [text for _, leaf in leaves(draft) for text in _texts(leaf)]
    # In prose nothing marks where a value ends, so its first words count too.
    return [written, " ".join(written.split()[:4])]


def _texts(leaf: Json) -> list[str]:
    if isinstance(leaf, Decimal) and in_range(leaf):
        return [as_text(leaf), f"{leaf.normalize():f}"]
    if isinstance(leaf, mending.Gap):
        return [leaf.written]
    return [] if leaf in (None, [], {}) else [as_text(leaf)]


def _from_codes(shown: Mapping[str, Any]) -> str:
    """Stands for the decision's own sentence, which may quote anything."""
    reason = shown["decision"]["reason_code"].replace("_", " ").capitalize()
    paths = [path for path in dict.fromkeys(error["path"] for error in shown["errors"]) if path]
    where = f" at {', '.join(paths[:3])}{' and more' * (len(paths) > 3)}" if paths else ""
    return f"{reason}{where}. The details are withheld."
