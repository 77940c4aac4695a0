"""What the model is asked, and the schema of only the fields that are wanted.

Every request for a failure begins with the same bytes: the instructions, the schema and the source.
A provider's prompt cache then serves them. What differs comes last, as one line of JSON.
"""

from dataclasses import dataclass
from itertools import takewhile

from mendgate.gate.evidence.answer import NOT_IN_SOURCE, Answer
from mendgate.gate.evidence.source import FailureSource
from mendgate.llm.chat import ChatRequest, chat_messages
from mendgate.records.prompt import text_of
from mendgate.repairers.excerpt import UnfollowedError, self_contained
from mendgate.repairers.pieces import Progress
from mendgate.schema import Schema
from mendgate.values.exact import Json, digest, dumps
from mendgate.values.faults import FaultKind
from mendgate.values.paths import Path, pointer, value_at

_HOW_TO_CONTINUE = (
    "The first count items of the list at path are in hand. Start that list with last, unchanged, "
    "and go on to its end. Start any list around it with the item that holds it."
)


@dataclass(frozen=True, slots=True)
class Question:
    """One request of a reading."""

    source: str
    attachments: list[Json]
    facts: dict[str, Json]
    """What failed. A blind reading has none."""
    names: list[str] | None
    """The top-level fields of the whole reading, or None for all."""
    progress: Progress | None
    fields: list[Path] | None
    """What this request asks for, or None for the whole answer."""
    schema: Json

    @property
    def text(self) -> str:
        return f"{self.source}\n{self._request}"

    def to(self, model: str, system: str) -> ChatRequest:
        before, after = ({"type": "text", "text": text} for text in (self.source, self._request))
        content = [before, *self.attachments, after] if self.attachments else self.text
        return ChatRequest(model, chat_messages(system, content), self.schema)

    @property
    def _request(self) -> str:
        """As JSON, so that nothing in the failed text can pass for an instruction."""
        fields = None if self.fields is None else [pointer(field) for field in self.fields]
        parts = self.facts | {"fields": fields}
        value, path = self.progress or (None, None)
        if path is not None and isinstance(items := value_at(value, path), list) and items:
            parts["continue"] = {"path": pointer(path), "count": len(items), "last": items[-1]}
            parts["how"] = _HOW_TO_CONTINUE
        members = (f'"{name}": {_json(part)}' for name, part in parts.items() if part is not None)
        return f"Request: {{{', '.join(members)}}}"


def question(
    source: FailureSource,
    names: list[str] | None,
    facts: dict[str, Json],
    progress: Progress | None = None,
) -> Question:
    fields = _fields_left(source.schema, names, progress)
    if (reply := None if fields is None else reply_schema(source.schema, fields)) is None:
        fields, reply = None, source.schema.document
    return Question(_to_read(source), source.attachments, facts, names, progress, fields, reply)


def reply_schema(schema: Schema, fields: list[Path]) -> Json:
    """Of these fields. None where the schema has no one shape for them."""

    def of_object(path: Path) -> Json:
        declared, properties = _declared(schema, path), {}
        inside = (field[: len(path) + 1] for field in fields if field[: len(path)] == path)
        for place in dict.fromkeys(inside):
            if place[-1] not in declared:
                raise UnfollowedError
            own = declared[place[-1]] if place in fields else of_object(place)
            properties[place[-1]] = {"anyOf": [own, {"const": NOT_IN_SOURCE}]}
        closed = {"required": list(properties), "additionalProperties": False}
        return {"type": "object", "properties": properties, **closed}

    try:
        return self_contained(of_object(()), schema) if _declared(schema, ()) else None
    except UnfollowedError:
        return None


def fields_at_fault(schema: Schema, answer: Answer | None) -> list[str] | None:
    """None for all, where the answer has no fields to keep."""
    if answer is None or not isinstance(answer.draft, dict) or answer.blames(()):
        return None
    declared = [name for branch in schema.branches_at(()) for name in branch.get("properties", ())]
    stray = {f.path for f in answer.faults if f.kind is FaultKind.UNEXPECTED and len(f.path) == 1}
    names = [str(f.path[0]) for f in answer.faults if f.path and f.path not in stray]
    # A stray key may be a misnamed field, and a cut-off answer may not have reached one.
    if stray or () in answer.mended.unclosed:
        names += [name for name in declared if name not in answer.draft]
    return list(dict.fromkeys(names))


def _fields_left(
    schema: Schema, names: list[str] | None, progress: Progress | None
) -> list[Path] | None:
    """The list that goes on, then the fields not yet reached, from the innermost object out."""
    wanted = list(_declared(schema, ())) if names is None else names
    if progress is None or progress.path is None:
        return [(name,) for name in wanted]
    path: Path = tuple(takewhile(lambda step: isinstance(step, str), progress.path))
    while path and not _declared(schema, path[:-1]):
        path = path[:-1]
    fields = [] if _declared(schema, path) else [path]
    for place in (path[:n] for n in range(len(path), -1, -1)):
        in_hand = value_at(progress.value, place)
        left = _declared(schema, place) if place else wanted
        fields += [(*place, name) for name in left if name not in in_hand]
    return None if () in fields else fields


def _declared(schema: Schema, path: Path) -> dict[Json, Json]:
    """The fields of the object there, if it has one shape."""
    shapes = [branch["properties"] for branch in schema.branches_at(path) if "properties" in branch]
    return shapes[0] if len(shapes) == 1 else {}


def _to_read(source: FailureSource) -> str:
    """The marks hold a digest of the text between them, so that text cannot hold the mark."""
    locale, text = source.terms.locale_of(source.failure), text_of(source.turns)
    known = {
        "Schema": source.schema.document,
        "Fields that you may compute or convert": source.terms.derived or None,
        "The source's locale": locale and locale.name,
        "Values known to be true": source.failure.context,
    }
    lines = [f"{label}: {_json(part)}" for label, part in known.items() if part is not None]
    mark = f"source-{digest(text, 12)}"
    return "\n".join([*lines, f"<{mark}>", text, f"</{mark}>"] if text else lines)


def _json(value: Json) -> str:
    return dumps(value).decode()
