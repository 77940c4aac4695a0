"""What a name on the answer says: a tool's, a wrapper's or a tag's."""

from enum import Enum, auto
from functools import lru_cache

from mendgate.mending import phrases
from mendgate.mending.names import fold, words
from mendgate.mending.tree import NoAnswerError
from mendgate.schema import Schema
from mendgate.schema.wording import show
from mendgate.values.faults import FaultKind

_NAMESPACES = ("functions.", "default_api.")


class Standing(Enum):
    NEUTRAL = auto()
    """It says nothing about its content, or it is the schema's own name."""
    UNKNOWN = auto()
    LOADED = auto()
    """It disowns its content, or it may be another tool's name."""


class Labels:
    """The names that one schema goes by."""

    def __init__(self, schema: Schema, name: str | None) -> None:
        titles = [branch.merged.get("title") for branch in schema.root.branches]
        given = [known for known in (name, *titles) if isinstance(known, str) and known]
        self.own = frozenset(map(fold, given))
        self.is_tool = any("_" in known for known in given)
        self._subjects = {words(known)[-1] for known in given}
        self.words = frozenset(map(str.lower, (*given, *self._subjects, *schema.root.declared)))
        """Single words that prose may use for the answer and its fields."""

    def check_tool(self, called: str) -> bool:
        """Raises NoAnswerError for another tool. False if the schema has no name to compare."""
        for namespace in _NAMESPACES:
            called = called.removeprefix(namespace)
        if self.own and fold(called) not in self.own:
            message = f"found a call to another tool, {show(called)}"
            raise NoAnswerError(FaultKind.UNREADABLE, message)
        return bool(self.own)

    def standing(self, label: str) -> Standing:
        parts = words(label)
        if fold(label) in self.own or phrases.neutral_names().issuperset(parts):
            return Standing.NEUTRAL
        if phrases.says("names", phrases.plain(" ".join(parts))):
            return Standing.LOADED
        if all(part in self._subjects or part in phrases.neutral_names() for part in parts):
            return Standing.UNKNOWN
        may_be_tool = self.is_tool or (len(parts) > 1 and bool(self.own))
        return Standing.LOADED if may_be_tool else Standing.UNKNOWN


labels_of = lru_cache(maxsize=512)(Labels)
