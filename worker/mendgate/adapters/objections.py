"""What a producer's validator said of an answer, as a failure's `errors`."""

from json import JSONDecodeError
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core.core_schema import ErrorType

from mendgate.adapters.foreign import causes, is_a, writable
from mendgate.adapters.tool_errors import describe
from mendgate.values.exact import Json
from mendgate.values.text import shorten

_MOST_ERRORS = 200
_BUILT_IN = frozenset(get_args(ErrorType))
# These say only that the text did not parse or did not end, which the gate sees for itself.
_ABOUT_THE_TEXT = (
    ("instructor", "IncompleteOutputException"),
    ("langchain_core", "OutputParserException"),
    ("openai", "LengthFinishReasonError"),
    ("openai", "ContentFilterFinishReasonError"),
    ("pydantic_ai", "UnexpectedModelBehavior"),
)


def objections(error: BaseException | None) -> list[Json]:
    """Paths and messages. The inputs that pydantic quotes are left out."""
    chain = [*causes(error)] if error else []
    for cause in chain:
        if is_a(cause, "pydantic_ai", "ModelRetry"):
            return [refusal(str(cause))]
        if isinstance(cause, ValidationError) or is_a(cause, "pydantic", "ValidationError"):
            details: Any = cause
            return from_details(details.errors())
        if is_a(cause, "jsonschema", "ValidationError"):
            found: Any = cause
            message = writable(shorten(found.message, 500))
            return [{"path": [*found.absolute_path], "message": message, "type": found.validator}]
    about_the_text = any(
        isinstance(cause, JSONDecodeError) or any(is_a(cause, *kind) for kind in _ABOUT_THE_TEXT)
        for cause in chain
    )
    return [] if about_the_text or not chain else [describe(chain[0])]


def from_details(details: list[Any]) -> list[Json]:
    """pydantic's error details. A type that it does not know is a validator's own."""
    errors = [
        {
            "path": [step for step in detail["loc"] if step != "__root__"],
            "message": writable(shorten(detail["msg"], 500)),
            "type": detail["type"] if detail["type"] in _BUILT_IN else "value_error",
        }
        for detail in details
        if detail["type"] != "json_invalid" or detail["loc"]
    ]
    # The gate can find the rest again from the schema.
    return sorted(errors, key=lambda error: error["type"] != "value_error")[:_MOST_ERRORS]


def refusal(message: str) -> Json:
    """The word of the producer's own code against the whole value."""
    return {"path": [], "message": writable(shorten(message, 500)), "type": "value_error"}
