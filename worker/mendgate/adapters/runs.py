"""The answers and the prompt in the messages of a pydantic-ai run."""

from typing import Any

from mendgate.adapters.foreign import is_a
from mendgate.adapters.objections import from_details, objection, objections
from mendgate.adapters.prompts import read_prompt
from mendgate.adapters.tool_errors import describe
from mendgate.errors import MendgateError
from mendgate.reading.messages import Response
from mendgate.records.attachments import UNSENDABLE
from mendgate.records.prompt import Call
from mendgate.values.exact import Json

_ROLES = {"system-prompt": "system", "user-prompt": "user", "tool-return": "tool"}


def read_run(
    messages: list[Any], error: BaseException | None
) -> tuple[list[Response], list[Json], Json]:
    """The answers since the user last spoke, what was wrong with the last, and the prompt."""
    if error is None:
        raise MendgateError(
            "A run's messages do not say why its last answer failed. Pass the exception as error=."
        )
    asked = max((n for n, m in enumerate(messages) if _parts(m, "user-prompt")), default=0)
    turns = [n for n, m in enumerate(messages) if n > asked and m.kind == "response"]
    answers = [n for n in turns if _is_answer(messages[n])]
    if not answers or answers[-1] != turns[-1]:
        raise MendgateError(
            f"The run ended before the model gave its answer ({describe(error)}). "
            "Run it again, or report the tool that failed with report_call."
        )
    retries = [part for m in messages[answers[-1] + 1 :] for part in m.parts if _is_retry(part)]
    if retries:  # The run went on, and ended for another cause than this answer.
        errors = [each for part in retries for each in _feedback(part.content)]
    elif is_a(error, "pydantic_ai.ModelAPIError"):
        errors = []
    else:
        errors = objections(error)
    responses = [_response(messages[n]) for n in answers]
    return responses, errors, _prompt(messages[: answers[-1]], asked)


def _parts(message: Any, kind: str) -> list[Any]:
    return [part for part in message.parts if part.part_kind == kind]


def _output_calls(message: Any) -> list[Any]:
    return [
        call
        for call in _parts(message, "tool-call")
        if getattr(call, "tool_kind", None) == "output" or call.tool_name.startswith("final_result")
    ]


def _is_answer(message: Any) -> bool:
    return bool(_output_calls(message)) or not _parts(message, "tool-call")


def _is_retry(part: Any) -> bool:
    return part.part_kind.startswith("retry") or getattr(part, "retry", None) is not None


def _feedback(content: Any) -> list[Json]:
    return from_details(content) if isinstance(content, list) else [objection(str(content))]


def _response(message: Any) -> Response:
    reasons = [
        (message.provider_details or {}).get("finish_reason"),
        message.finish_reason,
        None if getattr(message, "state", "complete") == "complete" else "incomplete",
    ]
    calls = [Call(c.tool_name, c.args or "", c.tool_call_id) for c in _output_calls(message)]
    text = "".join(part.content for part in _parts(message, "text"))
    return Response(text, calls, model=message.model_name).end(reasons)


def _prompt(messages: list[Any], asked: int) -> Json:
    """What the model was told, tools' results included. Its failed answers vouch for nothing."""
    instructions = getattr(messages[asked], "instructions", None)
    prompt = [{"role": "system", "content": instructions}] if instructions else []
    for number, message in enumerate(messages):
        roles = _ROLES | ({"text": "assistant"} if number < asked else {})
        prompt += [
            {"role": roles[part.part_kind], "content": _content(part)}
            for part in message.parts
            if part.part_kind in roles and not _is_retry(part)
        ]
    return read_prompt(prompt)


def _content(part: Any) -> Json:
    if part.part_kind == "tool-return":
        return str(part.model_response_str())
    return part.content if isinstance(part.content, str) else [*map(_piece, part.content)]


def _piece(piece: Any) -> Json:
    kind = getattr(piece, "kind", "")
    if kind == "binary":
        return {"type": "file", "data": piece.data, "media_type": piece.media_type}
    if kind.endswith("-url"):
        return {"type": kind.removesuffix("-url"), "url": piece.url}
    if kind == "text-content":
        return piece.content
    return piece if isinstance(piece, str) else None if kind == "cache-point" else UNSENDABLE
