"""What the model is asked: the failure as data, and a schema of only the fields that are wanted."""

from collections.abc import Sequence

from mendgate.gate.evidence.source import FailureSource
from mendgate.gate.outputs.answers import NOT_IN_SOURCE, Answer
from mendgate.records.prompt import text_of
from mendgate.repairers.due import DueRepair
from mendgate.repairers.excerpt import Excerpt, UnfollowedError
from mendgate.schema import Schema
from mendgate.values.exact import Json, as_text, dumps
from mendgate.values.faults import FaultKind


def reply_schema(schema: Schema, wanted: Sequence[str] | None) -> Json:
    """Of these fields, or of all. The whole schema where that has no one shape."""
    shapes = [branch for branch in schema.branches_at(()) if "properties" in branch]
    if len(shapes) != 1:
        return schema.document
    fields = shapes[0]["properties"]
    names = list(fields if wanted is None else wanted)
    if any(name not in fields for name in names):
        return schema.document
    try:
        chosen, definitions = Excerpt(schema).of({name: fields[name] for name in names})
    except UnfollowedError:
        return schema.document
    return {
        "type": "object",
        "properties": {n: {"anyOf": [chosen[n], {"const": NOT_IN_SOURCE}]} for n in names},
        "required": names,
        "additionalProperties": False,
        **definitions,
    }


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


def repair_message(source: FailureSource, due: DueRepair, text: Json, reply: Json) -> str:
    examples = [turn.text or as_text(turn.calls) for turn in source.examples]
    return _as_data(
        examples=examples or None,
        **_to_read(source),
        failed_answer=as_text(text),
        errors=due.result["errors"],
        instructions=due.instructions,
        reply_schema=reply,
    )


def reading_message(source: FailureSource, reply: Json) -> str:
    """Blind: it has neither the failed text, nor the errors that quote it, nor the first reply."""
    return _as_data(**_to_read(source), reply_schema=reply)


def _to_read(source: FailureSource) -> dict[str, Json]:
    locale = source.terms.locale_of(source.failure)
    return {
        "original_prompt": text_of(source.turns) or None,
        "context": source.failure.context,
        "locale": locale and locale.name,
        "schema": source.schema.document,
        "derived": source.terms.derived or None,
    }


def _as_data(**parts: Json) -> str:
    """One JSON document, so that nothing in the failed text can pass for an instruction."""
    return dumps({name: part for name, part in parts.items() if part is not None}).decode()
