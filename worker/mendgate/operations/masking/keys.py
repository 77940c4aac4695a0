"""Which keys are fields' names. Any other may be data: `{"ramona": 5}` for a patient's dose."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from mendgate.operations.masking.parts import SCHEMAS
from mendgate.operations.masking.spans import folded
from mendgate.values.exact import Json
from mendgate.values.faults import NOT_ALLOWED
from mendgate.values.paths import leaves


class Keys:
    """A record names its catalogue's schema and does not hold it, so only its errors can tell."""

    def __init__(self) -> None:
        self.declared: set[str] = set()
        self.forbidden: set[str] = set()
        """As a path writes them."""
        self._only_declared = False

    def learn_schema(self, schema: Json, *, whole: bool = True) -> None:
        """`whole` is false if the record has other fields than this schema's, as a call has."""
        for path, leaf in leaves(schema):
            names = [name for word, name in pairwise(path) if word == "properties"]
            self._only_declared |= whole and bool(names)
            names += [leaf] if path[-2:-1] == ("required",) else []
            self.declared.update(folded(name) for name in names if isinstance(name, str))

    def learn_record(self, record: Mapping[str, Any], *, misplaced: bool) -> None:
        self._only_declared |= misplaced
        if isinstance(failure := record.get("failure"), dict):
            for name in SCHEMAS:
                self.learn_schema(failure.get(name), whole=name == "schema")
        for error in record.get("errors", ()):
            step = error["path"].rpartition("/")[2]
            if error["message"].startswith(NOT_ALLOWED):
                self.forbidden.add(step)
            elif error["message"].startswith("is required"):
                self.declared.add(folded(step))

    def may_be_data(self, key: str) -> bool:
        step = key.replace("~", "~0").replace("/", "~1")
        return folded(key) not in self.declared and (self._only_declared or step in self.forbidden)


def key_of(step: str) -> str:
    return step.replace("~1", "/").replace("~0", "~")
