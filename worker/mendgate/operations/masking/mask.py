"""Learn the values of a record's masked fields, hide them everywhere, and withhold free text."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any, TypeVar, cast

from mendgate.mending import Gap, mend
from mendgate.operations.masking.keys import Keys, key_of
from mendgate.operations.masking.parts import SCHEMAS, Part, each_part
from mendgate.operations.masking.spans import MASK, after_names, covered, folded, occurrences
from mendgate.records.names import Reason
from mendgate.values.exact import Json, as_text
from mendgate.values.limits import TooLargeError, in_range
from mendgate.values.paths import ABSENT, leaves

Record = TypeVar("Record", bound=Mapping[str, Any])

WITHHELD = "[withheld]"
MAX_VALUES = 2_000
"""With more masked values than this in one record, its every text is hidden whole."""

_PLAIN_CHARS, _PLAIN_WORDS = 60, 5
_STRUCTURE = re.compile(r"[\n{\[<|=&\\]|%[0-9A-Fa-f]{2}|: |\.\.\.|…")
_QUOTING_NOTHING = (Reason.UNKNOWN_SCHEMA, Reason.SCHEMA_VERSION_MISMATCH)
_FIXED_VALUES = frozenset({"const", "default", "examples"})
_SCHEMA = re.compile(r'\{.*?"type\\*":\s*\\*"(string|number|integer|boolean|object|array)\b', re.S)
_LONG_NUMBER = re.compile(r"\d(?:[ ./-]?\d){5,}")
_NAME_PART = re.compile(r"[^\W\d_]{4,}")
_FIELD_NAME = re.compile(r"[a-z_][A-Za-z_]*\d?")
_HIDDEN_KEY = re.compile(r"\[(masked|withheld)\]( \d+)?")
_INDEX = re.compile(r"\d{1,3}")
_CHOICES = re.compile(r'one of (?:(?:"[^"]*"|[^\s,]+), )*+(?:"[^"]*"|\S+)')
# pydantic cuts the middle out of a long input, which leaves parts of values and no names.
_PYDANTIC_INPUT = re.compile(r"(?<=input_value=).*?(?=, input_type=|$)", re.M)


class Mask:
    """A field is known by its name at any depth, in any letter case or separator style."""

    def __init__(self, names: Iterable[str], *, revealed: bool = False) -> None:
        self._names = _folded_names(tuple(names))
        self.withholds = bool(self._names) and not revealed
        self.keys = Keys()
        self._found: set[str] = set()
        self._values: list[str] = []

    def __bool__(self) -> bool:
        return bool(self._names)

    def learn(self, value: Json) -> None:
        if self:
            self._learn(value, "")
            self._values = sorted(self._found - {""})

    def learn_record(self, record: Mapping[str, Any]) -> None:
        """From a result or an audit entry."""
        if self:
            each_part(record, self._learn_part)
            self.keys.learn_record(record, misplaced=(misplaced := self._is_misplaced(record)))
            if misplaced:
                self._learn_made_up_keys()
            self._values = sorted(self._found - {""})

    def record(self, record: Record) -> Record:
        if not self:
            return record
        hide: dict[str, Callable[[Json, str], Json]] = {
            "name": self.value,
            "keys": lambda keys, _: keys and [self._key(key) for key in keys],
            "path": lambda pointer, _: self.path(pointer),
            "fields": self.fields,
            "text": self.free_text,
        }
        hide |= {"fields": self.free_text} if self._is_misplaced(record) else {}
        shown = each_part(
            record, lambda part, at, kind: hide[kind](part, at) if kind in hide else part
        )
        own, decision = record["decision"], shown["decision"]
        for name in own.keys() & {"rationale", "failure_summary"} if self.withholds else ():
            harmless = own["reason_code"] in _QUOTING_NOTHING
            decision[name] = self.text(own[name]) if harmless else _from_codes(shown)
        return cast(Record, shown)

    def fields(self, value: Json, at: str = "") -> Json:
        """Values under their fields' names. A text among them may be withheld."""
        shown = self.value(value, at)
        if not self.withholds:
            return shown
        return self.free_text(shown) if isinstance(shown, str) and not at else _without_prose(shown)

    def free_text(self, value: Json, at: str = "") -> Json:
        if self.withholds and value not in (None, "", [], {}):
            return WITHHELD
        return self.value(value, at)

    def value(self, value: Json, at: str = "") -> Json:
        """With the known values hidden, and nothing withheld."""
        if not self or value is None:
            return value
        if self.covers(at):
            return MASK if value != "" else value
        if isinstance(value, dict):
            return self._object(value)
        if isinstance(value, list | tuple):
            return [self.value(item) for item in value]
        if isinstance(value, bool):
            return value
        text = as_text(value)
        return value if (shown := self.text(text)) == text else shown

    def text(self, text: str) -> str:
        if not self:
            return text
        if len(self._values) > MAX_VALUES:
            return MASK
        found = occurrences(text, self._values) if self._values else ()
        inputs = [match.span() for match in _PYDANTIC_INPUT.finditer(text)]
        shown = covered(text, [*after_names(text, self._names), *found, *inputs])
        # A list of choices with one hidden would show which.
        return _CHOICES.sub(lambda m: f"one of {MASK}" if MASK in m[0] else m[0], shown)

    def covers(self, pointer: str) -> bool:
        return bool(pointer) and any(_name(step) in self._names for step in pointer.split("/"))

    def path(self, pointer: str) -> str:
        """A key below a masked field is a part of its value."""
        shown, below = [], False
        for step in pointer.split("/")[1:]:
            key = key_of(step)
            name = key if _INDEX.fullmatch(key) else self._key(key, below=below)
            shown.append(step if name == key else name)
            below |= self.covers(step)
        return self.text("".join(f"/{step}" for step in shown))

    def _object(self, value: dict[str, Json]) -> dict[str, Json]:
        shown: dict[str, Json] = {}
        for key, item in value.items():
            name = self._key(key)
            own = self.value(item, key) if name == key else self.free_text(item, key)
            shown[f"{name} {len(shown)}" if name in shown else name] = own
        return shown

    def _key(self, key: str, *, below: bool = False) -> str:
        if not self or (name := _name(key)) in self._names:
            return key
        undeclared = name not in self.keys.declared
        if name in self._found or (undeclared and (below or self.text(key) != key)):
            return MASK
        return WITHHELD if self.withholds and self.keys.may_be_data(key) else key

    def _is_misplaced(self, record: Mapping[str, Any]) -> bool:
        """Where a masked field is missing or wrong, its value may stand in another place."""
        return any(self.covers(error["path"]) for error in record.get("errors", ()))

    def _learn_made_up_keys(self) -> None:
        """A model may write `{"Ramona Vance": {...}}` for `{"patient": "Ramona Vance", ...}`.

        Such a key stays hidden even from an operator who asks for the text.
        """
        for step in self.keys.forbidden:
            key = key_of(step)
            if not (_FIELD_NAME.fullmatch(key) or any(_name(key) in n for n in self._names)):
                self._found |= {_name(key), _name(step)}

    def _learn_part(self, value: Json, at: str, kind: Part) -> Json:
        if at in SCHEMAS:
            for path, leaf in leaves(value):
                if _FIXED_VALUES.intersection(path) and self.covers("/".join(map(str, path))):
                    self._keep(leaf)
        elif kind != "ours":
            self._learn(value, at)
        return value

    def _learn(self, value: Json, at: str) -> None:
        if self.covers(at):
            self._keep(value)
        elif isinstance(value, dict):
            for key, item in value.items():
                self._learn(item, key)
        elif isinstance(value, list | tuple):
            for item in value:
                self._learn(item, "")
        elif isinstance(value, str):
            for start, end in after_names(value, self._names):
                self._keep_written(value[start:end], quoted=value[start - 1] in "\"'")

    def _keep_written(self, written: str, *, quoted: bool) -> None:
        """Prompts often quote the schema, where a field's name is followed by no value."""
        if (not quoted and written in ("null", "None")) or _SCHEMA.match(written[:500]):
            return
        self._keep(written)
        if written[0] in "[{":
            with suppress(TooLargeError):
                self._keep(mend(written, True).draft)
        elif not quoted:
            # In prose nothing marks where a value ends. Its first clause is one reading.
            self._keep(re.split(r"[.,] | \(|\\+n|(?<=\d) (?=[^\W\d])", written)[0])

    def _keep(self, value: Json) -> None:
        for _, leaf in leaves(value):
            if isinstance(leaf, Gap):
                self._found.add(folded(leaf.written))
            elif isinstance(leaf, Decimal) and in_range(leaf):
                self._found |= {folded(as_text(leaf)), folded(f"{leaf:f}".rstrip("0"))}
            elif leaf not in (None, ABSENT, [], {}):
                text = as_text(leaf)
                # A name is also written in another order, or in part.
                words = _NAME_PART.findall(text) if len(text.split()) <= _PLAIN_WORDS else []
                self._found |= set(map(folded, [text, *words, *_LONG_NUMBER.findall(text)]))
        if self._found & {"true", "false"}:
            self._found |= {"true", "false"}


@cache
def _folded_names(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset(filter(None, map(folded, names)))


@lru_cache(maxsize=4096)
def _name(key: str) -> str:
    return folded(key)


def _is_plain(text: str) -> bool:
    """A name, a code or an amount, which has no room for another field's value in disguise."""
    short = len(text) <= _PLAIN_CHARS and len(text.split()) <= _PLAIN_WORDS
    return short and not _STRUCTURE.search(text)


def _without_prose(value: Json) -> Json:
    if isinstance(value, dict) and all(_is_plain(k) or _HIDDEN_KEY.fullmatch(k) for k in value):
        return {key: _without_prose(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_prose(item) for item in value]
    if isinstance(value, dict) or (isinstance(value, str) and not _is_plain(value)):
        return MASK if value == MASK else WITHHELD
    return value


def _from_codes(shown: Mapping[str, Any]) -> str:
    """Stands for the decision's own sentence, which may quote anything."""
    reason = shown["decision"]["reason_code"].replace("_", " ").capitalize()
    paths = [path for path in dict.fromkeys(error["path"] for error in shown["errors"]) if path]
    where = f" at {', '.join(paths[:3])}{' and more' * (len(paths) > 3)}" if paths else ""
    return f"{reason}{where}. The details are withheld."
