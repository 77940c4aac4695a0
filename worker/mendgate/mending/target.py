"""What the answer must be, and what a name on it says: a tool's, a wrapper's or a tag's."""

import re
from collections.abc import Iterable
from enum import Enum, auto

from mendgate.mending import phrases
from mendgate.mending.names import fold, split_name
from mendgate.mending.tree import NoAnswerError
from mendgate.schema.places import Place, kept_with
from mendgate.schema.wording import show
from mendgate.values.exact import Json
from mendgate.values.faults import FaultKind

_NAMESPACE = re.compile(r"^(?:functions|default_api)\.")


class Standing(Enum):
    NEUTRAL = auto()
    """It says nothing about its content, or it is the schema's own name."""
    UNKNOWN = auto()
    LOADED = auto()
    """It disowns its content, or it may be another tool's name."""


def is_named_for(called: str, names: list[str], tool: str | None) -> bool:
    """Whether a call's arguments can be the answer to a schema with these names, or to `tool`.

    `record_invoice` and `final_result` pass for `Invoice`, and `delete_invoice` does not.
    """
    called = _NAMESPACE.sub("", called)
    if fold(called) in map(fold, names_among(*names, tool)):
        return True
    answering = _singular(phrases.neutral_names("answering_words"))
    said = _singular(split_name(called))
    if said <= answering:
        return tool is None
    owns = (_singular(split_name(name)) for name in names)
    return any(own <= said <= own | answering for own in owns)


def names_among(*values: Json) -> list[str]:
    return [value for value in values if isinstance(value, str) and value]


def _singular(words: Iterable[str]) -> set[str]:
    return {word.removesuffix("s") for word in words}


class Target:
    """A schema's root, the name that it has in the catalogue, and the tool that it is for."""

    def __init__(self, root: Place, name: str | None = None, tool: str | None = None) -> None:
        self.root, self._tool = root, tool
        self.items = [rows.child(0) for rows in root.admitting("array")]
        """What the items must be, if the answer may be a list."""
        self.wants_list = bool(self.items) and not root.admits("object")
        titles = [branch.merged.get("title") for branch in root.branches]
        of_items = [branch.merged.get("title") for item in self.items for branch in item.branches]
        self._names = names_among(name, *titles, *of_items)
        given = names_among(name, *titles, tool)
        self.own = frozenset(map(fold, given))
        self.is_tool = any("_" in known or known[0].islower() for known in given)
        self._subjects = {split_name(known)[-1] for known in given}
        self.words = frozenset(map(str.lower, (*given, *self._subjects, *root.declared)))
        """Single words that prose may use for the answer and its fields."""

    def is_called(self, called: str | None) -> bool:
        return called is None or is_named_for(called, self._names, self._tool)

    def may_answer(self, called: str | None) -> bool:
        return not (self.own or self._names) or self.is_called(called)

    def check_tool(self, called: str | None) -> bool:
        """Raises NoAnswerError for another tool. False if the schema has no name to compare."""
        if not (passes := self.is_called(called)) and not self.may_answer(called):
            name = show(_NAMESPACE.sub("", called or ""))
            raise NoAnswerError(FaultKind.UNREADABLE, f"found a call to another tool, {name}")
        return passes

    def of_wrapper(self, key: str) -> Standing:
        return self._standing(key, "argument_names")

    def of_tag(self, name: str) -> Standing:
        """An unknown tag may belong to a notation, so it must at least be an everyday noun."""
        standing = self._standing(name)
        if standing is Standing.UNKNOWN:
            parts = split_name(name)
            is_noun = phrases.is_harmless(" ".join(parts), before=False, known=self.words)
            of_a_call = not phrases.neutral_names("call_names").isdisjoint(parts)
            return standing if is_noun and not of_a_call else Standing.LOADED
        return standing

    def _standing(self, label: str, *also_neutral: str) -> Standing:
        parts = split_name(label)
        # Apart, since a tool's call is an answer and a tool's result is not.
        neutral = [phrases.neutral_names(topic, *also_neutral) for topic in ("names", "call_names")]
        if fold(label) in self.own or any(names.issuperset(parts) for names in neutral):
            return Standing.NEUTRAL
        if phrases.says("names", phrases.matchable(" ".join(parts))):
            return Standing.LOADED
        if all(part in self._subjects or part in neutral[0] for part in parts):
            return Standing.UNKNOWN
        may_be_tool = self.is_tool or (len(parts) > 1 and bool(self.own))
        return Standing.LOADED if may_be_tool else Standing.UNKNOWN


target_of = kept_with(Target)
