"""What the model is asked: the failure as data, and a schema of only the fields at fault."""

from mendgate.gate.evidence.source import prompt_text
from mendgate.gate.outputs.answers import Answer
from mendgate.records.failure import OutputFailure
from mendgate.repairers.due import Due
from mendgate.repairers.merge import NOT_IN_SOURCE
from mendgate.schema import Schema
from mendgate.values.exact import Json, as_text, dumps
from mendgate.values.faults import FaultKind


def reply_schema(schema: Schema, answer: Answer | None) -> Json:
    """The whole schema where the answer has no fields to keep, or the schema no one shape."""
    shapes = [branch for branch in schema.branches_at(()) if "properties" in branch]
    if len(shapes) != 1:
        return schema.document
    fields = shapes[0]["properties"]
    wanted = _at_fault(answer, list(fields))
    if any(name not in fields for name in wanted):
        return schema.document
    document = schema.document
    return {
        "type": "object",
        "properties": {n: {"anyOf": [fields[n], {"const": NOT_IN_SOURCE}]} for n in wanted},
        "required": wanted,
        "additionalProperties": False,
        **{key: document[key] for key in ("$defs", "definitions") if key in document},
    }


def _at_fault(answer: Answer | None, declared: list[str]) -> list[str]:
    if answer is None or not isinstance(answer.draft, dict) or answer.blames(()):
        return declared
    stray = {f.path for f in answer.faults if f.kind is FaultKind.UNEXPECTED and len(f.path) == 1}
    names = [str(f.path[0]) for f in answer.faults if f.path and f.path not in stray]
    # A stray key may be a misnamed field, and a cut-off answer may not have reached one.
    if stray or () in answer.mended.unclosed:
        names += [name for name in declared if name not in answer.draft]
    return list(dict.fromkeys(names))


def user_message(due: Due, failure: OutputFailure, schema: Schema, text: Json, reply: Json) -> str:
    """One JSON document, so that nothing in the failed text can pass for an instruction."""
    data = {
        "original_prompt": prompt_text(failure.prompt) or None,
        "context": failure.context,
        "failed_answer": as_text(text),
        "schema": schema.document,
        "errors": due.result["errors"],
        "instructions": due.instructions,
        "reply_schema": reply,
    }
    return dumps({name: part for name, part in data.items() if part is not None}).decode()
