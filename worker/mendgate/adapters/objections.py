"""What a producer's validator said of an answer, as a failure's `errors`."""

from collections.abc import Iterable
from typing import Any, get_args

from pydantic_core.core_schema import ErrorType

from mendgate.adapters.foreign import causes, is_a, writable
from mendgate.adapters.tool_errors import describe
from mendgate.values.exact import Json
from mendgate.values.text import shorten

_MOST_ERRORS = 200
_BUILT_IN = frozenset(get_args(ErrorType))
# These say only that the text did not parse or did not end, which the gate sees for itself.
_ABOUT_THE_TEXT = (
    "json.JSONDecodeError",
    "instructor.IncompleteOutputException",
    "langchain_core.OutputParserException",
    "openai.LengthFinishReasonError",
    "openai.ContentFilterFinishReasonError",
    "pydantic_ai.UnexpectedModelBehavior",
)


def objections(error: BaseException | None) -> list[Json]:
    """Paths and messages. The inputs that pydantic quotes are left out."""
    chain: list[Any] = [*causes(error)] if error else []
    for cause in chain:
        if is_a(cause, "pydantic_ai.ModelRetry"):
            return [objection(str(cause))]
        if is_a(cause, "pydantic_core.ValidationError", "pydantic.ValidationError"):
            return from_details(cause.errors())
        if is_a(cause, "jsonschema.ValidationError"):
            return [objection(cause.message, cause.absolute_path, cause.validator)]
    about_the_text = any(is_a(cause, *_ABOUT_THE_TEXT) for cause in chain)
    return [] if about_the_text or not chain else [describe(chain[0])]


def from_details(details: list[Any]) -> list[Json]:
    """pydantic's error details. A type that it does not know is a validator's own."""
    errors = []
    for detail in details:
        path = [step for step in detail["loc"] if step != "__root__"]
        kind = detail["type"] if detail["type"] in _BUILT_IN else "value_error"
        if kind != "json_invalid" or detail["loc"]:
            errors.append(objection(detail["msg"], path, kind))
    # The gate can find the rest again from the schema.
    return sorted(errors, key=lambda error: error["type"] != "value_error")[:_MOST_ERRORS]


def objection(message: str, path: Iterable[str | int] = (), kind: str = "value_error") -> Json:
    """By default, the word of the producer's own code against the whole value."""
    return {"path": [*path], "message": writable(shorten(message, 500)), "type": kind}
