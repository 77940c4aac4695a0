"""A draft as the fields of a form: which are in doubt, and what each of those could be."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal, NamedTuple

from mendgate.gate.decide import Catalogue
from mendgate.gate.evidence.answer import is_whole
from mendgate.gate.evidence.passage import Habits
from mendgate.gate.evidence.source import FailureSource, Found
from mendgate.operations.actions.drafts import HOLE, MARKER, Draft
from mendgate.operations.actions.typed import for_editing
from mendgate.operations.held import Held
from mendgate.records.failure import OutputFailure
from mendgate.schema.places import type_of
from mendgate.values.exact import Json, canonical, dumps, loads, same
from mendgate.values.paths import ABSENT, Path, leaves, path_in, pointer, value_at
from mendgate.values.text import printable

MOST_FIELDS = 2_000
"""Of those that are not in doubt. The JSON editor has the rest."""

_LINES_TRIED = 200
_WORD_BREAK = re.compile(r"[_\s-]+|(?<=[a-z])(?=[A-Z])")


class Candidate(NamedTuple):
    value: Json
    quote: str | None = None
    place: list[int] | None = None
    """In the text of the prompt, as it is shown."""


@dataclass
class FormField:
    path: Path
    title: str
    value: Json
    kind: Literal["choice", "number", "integer", "date", "text", "json", "group"] = "json"
    """A group is a list or an object that is in doubt as a whole. It has no input."""
    menu: list[Json] = field(default_factory=list)
    blanks: list[Json] = field(default_factory=list)
    """The ways in which it may have no value: null, and ABSENT."""
    convention: str | None = None
    """The source's decimal mark, or its order of day and month."""
    doubt: str | None = None
    """An error's code, or `unsure` for a valid value with too little evidence."""
    message: str = ""
    candidates: list[Candidate] = field(default_factory=list)

    @property
    def pointer(self) -> str:
        return pointer(self.path)

    @property
    def needs_answer(self) -> bool:
        if self.kind == "group":
            return len(self.candidates) > 1
        return bool(self.doubt) and (self.doubt != "unsure" or len(self.candidates) != 1)


@dataclass
class Offer:
    """What a person is given to edit. Unlike a draft, it can leave a process."""

    value: Json = ABSENT
    texts: list[str] = field(default_factory=list)
    """Its JSON, as shown now and in each other way that a mask allows. None of them is an edit."""
    unchecked: bool = False
    fields: list[FormField] = field(default_factory=list)
    obstacle: str | None = None


def offer_for(held: Held, catalogue: Catalogue) -> Offer:
    draft = Draft(held, catalogue)
    fields = [] if held.mask.withholds else list(_Form(held, draft).fields())
    return Offer(draft.shown, [*map(for_editing, draft.offers)], draft.unchecked, fields)


def title_of(step: str | int) -> str:
    words = f"#{step + 1}" if isinstance(step, int) else _WORD_BREAK.sub(" ", step).strip()
    return words[:1].upper() + words[1:]


class _Form:
    """All that it gives is taken from what the mask shows, or passes through the mask."""

    def __init__(self, held: Held, draft: Draft) -> None:
        self._held, self._draft, self._source = held, draft, None
        self._evidence = {
            e["path"]: e["evidence"] for e in held.shown["supplied"] if "evidence" in e
        }
        if isinstance(held.failure, OutputFailure) and draft.schema:
            shown = {name: held.shown["failure"].get(name) for name in ("prompt", "context")}
            failure = held.failure.model_copy(update=shown)
            self._source = FailureSource(failure, draft.schema, held.terms)

    def fields(self) -> Iterator[FormField]:
        doubts, others = self._doubts(), 0
        for path in dict.fromkeys([*(path for path, _ in leaves(self._draft.shown)), *doubts]):
            others += path not in doubts
            if (path in doubts or others <= MOST_FIELDS) and not MARKER.search(pointer(path)):
                one = self._field(path)
                if path in doubts:
                    one.doubt, one.message = doubts[path]
                    one.candidates = list(self._candidates(one))
                yield one

    def _doubts(self) -> dict[Path, tuple[str, str]]:
        held, value = self._held, self._draft.shown
        least = held.terms.least_confidence(held.terms.risk_of(held.failure)) if held.failure else 0
        unsure = [edit["path"] for edit in held.shown["edits"] if edit["confidence"] < least]
        for at, evidence in self._evidence.items():
            unsure += [at] * (evidence["score"] < least or evidence.get("witness") == "trusted")
        doubts = {path_in(value, at): ("unsure", "") for at in unsure}
        for error in reversed(held.shown["errors"]):
            doubts[path_in(value, error["path"])] = error.get("code", "invalid"), error["message"]
        holes = {path: ("missing", "") for path, leaf in leaves(value) if leaf == HOLE}
        around = {path[:n] for path in holes for n in range(len(path))}  # The holes say it better.
        return holes | {path: doubt for path, doubt in doubts.items() if path not in around}

    def _field(self, path: Path) -> FormField:
        value, holder = (value_at(self._draft.shown, at) for at in (path, path[:-1]))
        title = " › ".join(self._title(path[: n + 1]) for n in range(len(path)))
        one, branches = FormField(path, title or "The whole answer", value), self._branches(path)
        has_parts = bool(value) and isinstance(value, dict | list)
        if has_parts or (value is ABSENT and not isinstance(holder, dict)):
            one.kind = "group"
            return one
        types = {kind for branch in branches for kind in _listed(branch.get("type", []))}
        members = [_members(branch) for branch in branches if branch.get("type") != "null"]
        required = any(path[-1] in b.get("required", ()) for b in self._branches(path[:-1]) if path)
        may_go = not required and (isinstance(holder, dict) or (value == HOLE and bool(path)))
        one.blanks = [None] * ("null" in types) + [ABSENT] * may_go
        if value != HOLE and (type_of(value) in types - {"null"} or not types):
            types = {type_of(value)}
        habits = self._source.habits if self._source else Habits("", None)
        if members and all(members):
            one.kind, one.menu = "choice", [member for some in members for member in some]
        elif types & {"number", "integer"}:
            one.kind = "number" if "number" in types else "integer"
            one.convention = habits.decimal_mark
        elif any(branch.get("format") == "date" for branch in branches):
            one.kind, one.convention = "date", habits.date_order
        elif "string" in types and printable(text := str(value)) == text:
            one.kind = "text"  # An input would lose a character that does not show.
        return one

    def _title(self, path: Path) -> str:
        """A title from behind a `$ref` names a type, which several fields may share."""
        own = (b.get("properties", {}).get(path[-1]) for b in self._branches(path[:-1]))
        titles = (part.get("title") for part in own if isinstance(part, dict))
        return next(filter(None, titles), None) or title_of(path[-1])

    def _branches(self, path: Path) -> list[dict[str, Json]]:
        return self._draft.schema.branches_at(path) if self._draft.schema else []

    def _candidates(self, one: FormField) -> Iterator[Candidate]:
        """Each value that an answer, a second reading or the source's own label gives it."""
        path, evidence = one.path, self._evidence.get(one.pointer, {})
        values = [
            value_at(reading.draft, path)
            for reading in self._draft.readings
            if path not in reading.unclosed
            and all(e.path[: len(path)] != path for e in reading.errors)
        ]
        if "labelled_reading" in evidence and not self._held.mask:
            values.append(loads(evidence["labelled_reading"].encode()))
        own = value_at(self._draft.value, path)
        if one.doubt == "unsure" or ("proposal" in self._held.result and not self._held.is_call):
            values.append(own)  # Another release may have read it, or the application's own gate.
        whole = (v for v in values if all(is_whole(leaf) for _, leaf in leaves(v)))
        for value in {canonical(value): value for value in whole}.values():
            if same(value, own):
                yield self._located(one.value, path, evidence)
            elif same(self._held.mask.fields(value, path), value) and not isinstance(value, dict):
                yield self._located(value, path, evidence)

    def _located(self, value: Json, path: Path, evidence: dict[str, Any]) -> Candidate:
        """Where the gate found it. A search is slow, so it is only for what the gate left open."""
        for reading, prefix in (("first", ""), ("second", "second_"), ("labelled", "labelled_")):
            quote, place = evidence.get(f"{prefix}quote"), evidence.get(f"{prefix}place")
            if evidence.get(f"{reading}_reading") == dumps(value).decode() and (place or not quote):
                return Candidate(value, quote, place)
        is_plain = value is not None and not isinstance(value, dict | list)
        found = _search(self._source, value, path) if self._source and is_plain else None
        return Candidate(value, found.quote, found.place) if found else Candidate(value)


def _search(source: FailureSource, value: Json, path: Path) -> Found | None:
    """A number is first sought on the lines with its digits, which spares reading all others."""
    if type_of(value) == "number":
        digits = r"\D?".join("".join(filter(str.isdigit, str(value))).strip("0"))
        for line in islice(re.finditer(rf"(?m)^.*{digits}.*", source.prompt.text), _LINES_TRIED):
            for at in source.passage(line[0]).find(value, source.field(path)):
                return source.at(
                    at._replace(start=line.start() + at.start, end=line.start() + at.end)
                )
    return source.find(value, source.field(path))


def _listed(names: str | list[str]) -> list[str]:
    return [names] if isinstance(names, str) else names


def _members(branch: dict[str, Json]) -> list[Json]:
    if set(_listed(branch.get("type", []))) - {"null"} == {"boolean"}:
        return [True, False]
    return [branch["const"]] if "const" in branch else branch.get("enum", [])
