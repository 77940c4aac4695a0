"""What passed between the producer and its model, recovered from whatever the producer holds.

Only the model's own text will do. A copy that a library parsed and wrote again may have been
closed where it was cut, and would then pass for whole.
"""

from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from json import JSONDecodeError
from typing import Any

from pydantic import ValidationError

from mendgate.adapters.foreign import causes, is_a
from mendgate.adapters.objections import objection, objections
from mendgate.adapters.prompts import read_prompt
from mendgate.adapters.responses import explained, picked, read_answer
from mendgate.adapters.runs import read_run
from mendgate.adapters.tool_errors import describe
from mendgate.errors import MendgateError
from mendgate.reading.finish_reasons import is_cut_off
from mendgate.reading.messages import Response, ResponseError
from mendgate.values.exact import Json, loads

_PASS_IT = "Pass the model's response or raw text as the output, and this as error=."
_LANGCHAIN_HIDES = (
    "LangChain's error holds the answer only as LangChain wrote it again, which hides a cut-off. "
    "Pass the model's AIMessage as the output and this as error=, "
    "or pass what with_structured_output(include_raw=True) returns."
)


@dataclass(frozen=True, slots=True)
class Exchange:
    responses: list[Response]
    """Oldest first. Those after the first are the library's own attempts."""
    errors: list[Json] = field(default_factory=list)
    """What was wrong with the last."""
    prompt: Json = None
    library: str | None = None


@explained()
def read_exchange(
    output: Any, error: BaseException | None, fields: Set[str], call: str | int | None
) -> Exchange:
    """Raises MendgateError if the model's text is not to be had. `call` is of the first answer."""
    if isinstance(output, dict) and is_a(output.get("raw"), "langchain_core.AIMessage"):
        output, error = output["raw"], error or output.get("parsing_error")
    if isinstance(output, BaseException):
        exchange = _from_exception(output)
        exchange.errors.extend(objections(error))
    elif isinstance(output, list) and output and is_a(output[0], "pydantic_ai.ModelRequest"):
        exchange = Exchange(*read_run(output, error), "pydantic-ai")
    elif isinstance(output, str) and output is getattr(error, "llm_output", None) and error:
        exchange = _from_exception(error)
    else:
        exchange = Exchange([read_answer(output, fields)], objections(error))
    if call is not None:
        exchange.responses[0] = picked(exchange.responses[0], call)
    return exchange


def _from_exception(error: BaseException) -> Exchange:
    for cause in causes(error):
        if exchange := _held_by(cause):
            return exchange
    *_, root = causes(error)
    raise MendgateError(
        f"{type(error).__name__} holds no answer of a model ({describe(root)}). If there was one: "
        f"{_PASS_IT} If the call itself failed, call again, or use report_call."
    )


def _held_by(error: Any) -> Exchange | None:
    if is_a(error, "instructor.InstructorRetryException") and error.failed_attempts:
        return _instructor(error)
    if is_a(error, "instructor.IncompleteOutputException"):
        return _cut(error.last_completion, "length")
    if is_a(error, "openai.LengthFinishReasonError"):
        return _cut(error.completion, "length")
    if is_a(error, "openai.ContentFilterFinishReasonError"):
        return _cut(getattr(error, "completion", None), "content_filter")
    if is_a(error, "pydantic_ai.AgentRunError"):
        conversation = getattr(error, "conversation", None)
        if conversation is None:
            raise MendgateError(
                f"This {type(error).__name__} does not hold the run's messages. Pass those from "
                "capture_run_messages() as the output, and this as error=."
            )
        return Exchange(*read_run(conversation.messages, error), "pydantic-ai")
    if is_a(error, "langchain_core.OutputParserException"):
        # Only where nothing could be parsed is `llm_output` the model's own text.
        if isinstance(error.__cause__, JSONDecodeError) and error.llm_output is not None:
            return Exchange([Response(error.llm_output)])
        raise MendgateError(_LANGCHAIN_HIDES)
    if isinstance(error, ValidationError):
        return _pydantic(error)
    return Exchange([Response(error.doc)]) if type(error) is JSONDecodeError else None


def _pydantic(error: ValidationError) -> Exchange:
    # langchain-openai attaches the HTTP response to what the openai SDK raises.
    with suppress(AttributeError, RuntimeError, ValueError):  # There is none, or it is a stream.
        body = loads(error.response.content)  # type: ignore[attr-defined]
        return Exchange([_known(body)], objections(error))
    first, *others = error.errors()
    if first["type"] == "json_invalid" and not first["loc"] and not others:
        text = first["input"]
        return Exchange([read_answer(bytes(text) if isinstance(text, bytearray) else text)])
    raise MendgateError(f"pydantic's error holds only parts of the answer, parsed. {_PASS_IT}")


def _cut(completion: Any, reason: str) -> Exchange:
    response = _known(completion)
    marked = is_cut_off(response.finish_reason)
    return Exchange([response if marked else replace(response, finish_reason=reason)])


def _known(completion: Any) -> Response:
    response = read_answer(completion)
    if response.text is completion:
        raise MendgateError(
            f"The error holds a {type(completion).__name__}, and mendgate cannot find the model's "
            "text in that. Pass the text as the output, with its finish_reason."
        )
    return response


def _instructor(error: Any) -> Exchange:
    responses = [_known(attempt.completion) for attempt in error.failed_attempts]
    last = error.failed_attempts[-1].exception
    errors = [] if is_a(last, "instructor.ResponseParsingError") else objections(last)
    request = error.create_kwargs or {}
    # instructor reads the first call that it gets as the answer, whatever tool it is for.
    tools = [tool for tool in request.get("tools") or () if type(tool) is dict]
    offered = [tool.get("function", tool).get("name") for tool in tools]
    if offered and (strays := [c.name for c in responses[-1].calls if c.name not in offered]):
        errors.append(objection(f'the model called "{strays[0]}", a tool that it was not offered'))
    messages = _before_reasks(error.messages or request.get("input"), responses)
    system = [{"role": "system", "content": request["system"]}] if request.get("system") else []
    return Exchange(responses, errors, messages and read_prompt(system + messages), "instructor")


def _before_reasks(messages: Any, responses: list[Response]) -> list[Any] | None:
    """instructor appends each failed answer to the prompt, where it would vouch for itself."""
    if not isinstance(messages, list):
        return None
    said = [
        n for n, m in enumerate(messages) if isinstance(m, dict) and m.get("role") == "assistant"
    ]
    for index in said[-len(responses) :]:
        if _echoes(messages[index], responses[0]):
            return messages[:index]
    return None


def _echoes(message: dict[str, Any], response: Response) -> bool:
    echo = Response()
    with suppress(ResponseError):
        echo.take(message)
    said, given = ([c.arguments for c in each.calls] or each.text for each in (echo, response))
    return bool(said == given)
