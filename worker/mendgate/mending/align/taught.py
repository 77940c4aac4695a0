"""Mend by what the policy teaches: a locale, aliases and normalisers. Nothing here is guessed."""

import copy
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from mendgate.mending.align.aligner import align
from mendgate.mending.kinds import EditKind
from mendgate.mending.names import by_fold, fold
from mendgate.mending.outcome import Mended
from mendgate.mending.tree import Node, Note, from_value
from mendgate.reading.dates import date_written_for
from mendgate.reading.locales import Conventions
from mendgate.reading.numbers import number_written_for
from mendgate.schema.places import Branch, Place
from mendgate.schema.wording import clip, show
from mendgate.values.exact import Json, as_text
from mendgate.values.paths import Path, selects

_THOUSANDS_OR_FRACTION = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")


@dataclass(frozen=True, slots=True)
class MendingHints:
    locale: Conventions | None = None
    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    normalisers: Mapping[str, Callable[[Json], Json]] = field(default_factory=dict)
    """By a field's name or path."""

    def spellings_of(self, name: str) -> list[str]:
        """All the names of an entry mean the same, whichever of them the schema uses."""
        groups = ((main, *others) for main, others in self.aliases.items())
        return [other for group in groups if fold(name) in map(fold, group) for other in group]


class Teaching:
    """One pass over one answer. A valid value is not touched, though its key may be."""

    def __init__(self, lessons: MendingHints) -> None:
        self._lessons = lessons
        self._failures: dict[Path, str] = {}
        self._spellings: dict[str, set[str]] = {}

    def applied(self, node: Node, place: Place, path: Path = ()) -> Node:
        if node.members is not None:
            node = self._inside(node, place, path)
        if node.fits(place) and not self._is_valid_by_chance(node, place):
            return node
        if node.whole and (normalised := self._normalised(node, place, path)):
            return normalised
        written = node.written if node.bare else node.value
        return (isinstance(written, str) and self._reread(node, written, place)) or node

    def with_failures_named(self, mended: Mended) -> Mended:
        """Each normaliser that failed is named in the errors of its field."""

        def cause(path: Path) -> str:
            return "".join(self._failures.get(path[:n], "") for n in range(len(path) + 1))

        mended.errors = tuple(replace(f, message=f.message + cause(f.path)) for f in mended.errors)
        return mended

    def _inside(self, node: Node, place: Place, path: Path) -> Node:
        branches = place.likely(node.value)
        branch = branches[0] if len(branches) == 1 else place.decide(node.value)
        may_mislead = self._lessons.locale or self._lessons.aliases
        if branch is None or (node.fits(place) and not may_mislead):
            return node
        if isinstance(node.value, dict):  # Also if it is valid: the field may be optional.
            node = self._with_declared_keys(node, branch, len(path))
        inner = {s: self.applied(item, branch.child(s), (*path, s)) for s, item in node.steps()}
        return node.replacing(inner)

    def _with_declared_keys(self, node: Node, branch: Branch, depth: int) -> Node:
        """A key is renamed only if nothing else in the object claims that name."""
        declared = list(branch.declared)
        strays = (key for key in node.value if fold(key) not in by_fold(tuple(declared)))
        meant = {key: names[0] for key in strays if len(names := self._meant(key, declared)) == 1}
        claims = Counter([*meant.values(), *node.value])
        members = {}
        for key in node.value:
            name, inner = meant[key] if claims[meant.get(key)] == 1 else key, node.member(key)
            if name != key:
                inner = align(inner, branch.child(name), depth + 1)
                inner = inner.noting_last(Note(EditKind.ALIAS, key, name))
            members[name] = inner
        return node.holding(members) if meant else node

    def _meant(self, written: str, offered: list[Json]) -> list[Json]:
        if written not in self._spellings:
            self._spellings[written] = set(map(fold, self._lessons.spellings_of(written.strip())))
        spellings = self._spellings[written]
        return [one for one in offered if fold(as_text(one)) in spellings] if spellings else []

    def _reread(self, node: Node, written: str, place: Place) -> Node | None:
        choices = [member for branch in place.branches for member in branch.members or ()]
        choices += [True, False] if not choices and place.admits("boolean") else []
        options = [(choice, EditKind.ALIAS) for choice in self._meant(written, choices)]
        if locale := self._lessons.locale:
            is_date = any(branch.merged.get("format") == "date" for branch in place.branches)
            day = date_written_for(written, locale) if is_date else None
            readings = (number_written_for(written, locale), day and day.isoformat())
            options += [(value, EditKind.LOCALE) for value in readings if value is not None]
        fitting = [option for option in options if place.accepts(option[0])]
        return node.becoming(*fitting[0]) if len(fitting) == 1 else None

    def _is_valid_by_chance(self, node: Node, place: Place) -> bool:
        """A decimal field takes the string "1.250" as a fraction, which in German it is not."""
        locale = self._lessons.locale
        if not (locale and locale.group_mark == "." and isinstance(node.value, str)):
            return False
        is_decimal = place.admits("number") and not place.accepts("text")
        return bool(is_decimal and _THOUSANDS_OR_FRACTION.fullmatch(node.value))

    def _normalised(self, node: Node, place: Place, path: Path) -> Node | None:
        normalisers = self._lessons.normalisers.items()
        if not (
            target := next((t for selector, t in normalisers if selects(selector, path)), None)
        ):
            return None
        try:
            returned = target(copy.deepcopy(node.value))
            new = from_value(returned.isoformat() if isinstance(returned, date) else returned)
        except Exception as error:  # The user's own code may raise anything.
            failure = f"raised {type(error).__name__}: {clip(str(error), 200)}"
        else:
            if new.fits(place):
                return node.becoming(new.value, EditKind.NORMALISER)
            failure = f"returned {show(new.value) if new.whole else 'no JSON'}, which is invalid"
        self._failures[path] = f" (the normaliser {target} {failure})"
        return None
