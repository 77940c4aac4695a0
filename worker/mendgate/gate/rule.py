"""A gate is an ordered list of rules. The first whose condition holds decides."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeAlias, TypeVar

from mendgate.mending import Edit
from mendgate.records.names import Action, Reason
from mendgate.records.result import EditEntry, ErrorEntry
from mendgate.values.faults import Fault
from mendgate.values.paths import pointer

Case = TypeVar("Case")


@dataclass(slots=True)
class Ruling:
    """What a gate has to say about a failure, before it is routed."""

    action: Action
    reason: Reason
    why: str
    rule: str = ""
    fields: dict[str, Any] = field(default_factory=dict)
    """The gate's part of the result: the decision in full, the value, the edits and the like."""
    wait: int = 0
    """Seconds before a REPAIR is due."""


Apply: TypeAlias = Callable[[Case], Ruling | None]


@dataclass(frozen=True, slots=True)
class Rule(Generic[Case]):
    name: str
    when: str
    gives: str
    apply: Apply[Case]


class Rules(list[Rule[Case]]):
    def add(self, name: str, gives: str) -> Callable[[Apply[Case]], Apply[Case]]:
        """Make a function the next rule. Its docstring says when it applies."""

        def add(apply: Apply[Case]) -> Apply[Case]:
            when = " ".join((apply.__doc__ or "").split()).removesuffix(".")
            self.append(Rule(name, when, gives, apply))
            return apply

        return add

    def first_match(self, case: Case) -> Ruling:
        for rule in self:
            if ruling := rule.apply(case):
                ruling.rule = rule.name
                return ruling
        raise AssertionError("The last rule must always apply")


def edit_entry(edit: Edit) -> EditEntry:
    return {
        "kind": edit.kind,
        "path": pointer(edit.path),
        "before": edit.before,
        "after": edit.after,
        "confidence": edit.confidence,
    }


def error_entry(fault: Fault) -> ErrorEntry:
    message = f"{fault.message}; wanted {fault.wanted}"
    return {"path": pointer(fault.path), "code": fault.code, "message": message}
