"""The stages in order."""

from collections.abc import Mapping
from typing import Any

from mendgate.mending.align.aligner import align
from mendgate.mending.align.fill import fill
from mendgate.mending.align.keys import with_optional_keys
from mendgate.mending.align.taught import MendingHints, Teaching
from mendgate.mending.align.wrappers import unwrap
from mendgate.mending.extract.answer import extract
from mendgate.mending.extract.responses import without_response
from mendgate.mending.outcome import Mended
from mendgate.mending.target import Target, target_of
from mendgate.mending.tree import NoAnswerError
from mendgate.mending.validate.report import no_answer, refused_for_doubt, validate
from mendgate.schema import Schema, SchemaSource, compile_schema
from mendgate.values.exact import Json
from mendgate.values.staged import Staged, finished

_WORDY = frozenset({"prose", "unknown_prose", "comment", "unknown_comment", "unknown_wrapper"})


def mend(
    text: Json,
    schema: SchemaSource,
    *,
    finish_reason: str | None = None,
    context: Mapping[str, Json] | None = None,
    name: str | None = None,
    tool: str | None = None,
    lessons: MendingHints | None = None,
    doubt_is_fault: bool = True,
    validation_context: Any = None,
    is_request: bool = False,
) -> Mended:
    """Mend a model's output where it has one possible meaning, and say what is wrong where not.

    `text` is the raw output, a parsed value or a provider's response. `schema` is a JSON Schema, or
    a type that pydantic takes, whose validators get `validation_context`. `finish_reason` is the
    provider's. `context` holds values for required fields that the model left out. `name` is the
    schema's. A call's arguments are the answer if its tool is named after the schema, or is `tool`.
    `lessons` are what a policy teaches. An answer that the words around it put in doubt is refused,
    unless `doubt_is_fault` is false: then the caller must heed `doubt` itself. With `is_request`,
    as for a tool's arguments, a string that looks like a placeholder or like damage is a value.

    Raises TooLargeError or InvalidSchemaError, and nothing else whatever the text.
    """
    compiled = compile_schema(schema)
    target = target_of(compiled.root, name, tool)
    if validation_context is not None:
        compiled = compiled.with_context(validation_context)
    given = (finish_reason, context, lessons, doubt_is_fault, is_request)
    return finished(mend_in_stages(text, compiled, target, *given))


def mend_in_stages(
    text: Json,
    compiled: Schema,
    target: Target,
    finish_reason: str | None,
    context: Mapping[str, Json] | None,
    lessons: MendingHints | None,
    doubt_is_fault: bool = False,
    is_request: bool = False,
) -> Staged[Mended]:
    root = compiled.root
    try:
        node, strict = extract(text, target, finish_reason)
        yield
        node = unwrap(node, target, strict=strict)
    except NoAnswerError as why:
        return no_answer(why, compiled)
    if not (node.whole and compiled.takes_as_written(node.value)):
        node = align(node, root)
    if (restyled := with_optional_keys(node, compiled)) is not node:
        node = align(restyled, root)
    if teaching := lessons and Teaching(lessons):
        node = align(teaching.applied(node, root), root)
    if context or compiled.has_const:
        node = fill(node, root, context)
    yield
    mended = validate(node, compiled, is_request=is_request)
    if not _WORDY.isdisjoint([edit.kind for edit in mended.edits]):
        from mendgate.mending.validate.doubt import doubt_and_preamble  # Slow to import.

        mended.doubt, mended.preamble = doubt_and_preamble(node, compiled)
        if mended.doubt and doubt_is_fault:
            mended = refused_for_doubt(mended, compiled)
    return teaching.with_failures_named(mended) if teaching else mended


def as_written(text: Json) -> Mended:
    """The answer as its producer's parser had it, before any alignment with a schema."""
    read = mend(text, True, doubt_is_fault=False)
    inner = without_response(read.draft) if read.ok else read.draft
    return read if inner is read.draft else mend(inner, True)
