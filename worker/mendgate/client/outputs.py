"""The fields of a failed output's record, from what its producer holds."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from mendgate.adapters.exchange import Exchange, read_exchange
from mendgate.adapters.foreign import writable
from mendgate.adapters.prompts import read_prompt, without_attachments
from mendgate.client.arguments import converted, require
from mendgate.client.failures import RepairOptions, encode, given, json_schema
from mendgate.errors import MendgateError
from mendgate.mending.extract.responses import as_output
from mendgate.reading.finish_reasons import is_cut_off
from mendgate.reading.locales import conventions
from mendgate.reading.messages import Response
from mendgate.records.failure import MAX_LIBRARY_ATTEMPTS
from mendgate.records.reading import MAX_RECORD_BYTES
from mendgate.schema import compile_schema
from mendgate.values.exact import Json

_ROOM_FOR_ATTEMPTS = 1 << 20
_OF_AN_ERROR = ("message", "msg", "error", "description", "path", "loc", "instancePath")


def output_fields(schema: Any, output: Any, options: RepairOptions) -> dict[str, Json]:
    """With all the prompt's attachments. Raises MendgateError."""
    prompt, error, context = options.get("prompt"), options.get("error"), options.get("context")
    locale, tool, call = options.get("locale"), options.get("tool"), options.get("call")
    require("locale", locale, str, 'text, such as "de-DE"')
    require("tool", tool, str, "a tool's name")
    require("call", call, str | int, "a call's id or index")
    wanted = "a list of texts, or of dicts with a message"
    listed = converted("errors", options.get("errors"), _listed, wanted)
    if isinstance(error, str):
        listed, error = [error, *listed] if error else listed, None
    require("error", error, BaseException, "an exception or a message")
    reference = schema if isinstance(schema, str) else options.get("schema_ref")
    named = {"schema_ref": reference} if reference else {"schema": json_schema(schema)}
    fields = frozenset[str]() if reference else compile_schema(schema).root.declared
    exchange = read_exchange(output, error, fields, call)
    return {
        **answer_fields(exchange, options.get("finish_reason"), named, tool),
        "tool": tool,
        **named,
        "prompt": exchange.prompt if prompt is None else read_prompt(prompt),
        "errors": [*exchange.errors, *listed] or None,
        "context": converted("context", context, dict, "a dict") if context else None,
        "partial_allowed": options.get("partial_allowed"),
        "locale": locale and _known(locale),
    }


def with_attachments_that_fit(fields: dict[str, Json], *, keep: bool) -> dict[str, Json]:
    """All or none, since a model that is shown half of a document may not notice."""
    prompt, lost = without_attachments(fields["prompt"], keep_sendable=keep)
    kept = keep and without_attachments(prompt)[1]
    if kept and len(encode({**fields, "prompt": prompt})) > MAX_RECORD_BYTES - _ROOM_FOR_ATTEMPTS:
        prompt, lost = without_attachments(fields["prompt"])
    return {**fields, "prompt": prompt, "attachments_left_out": lost or None}


def _listed(errors: Any) -> list[Json]:
    """One error needs no list."""
    listed = [errors] if isinstance(errors, str | Mapping) else list(errors or ())
    if any(isinstance(e, Mapping) and e.keys().isdisjoint(_OF_AN_ERROR) for e in listed):
        raise ValueError
    return listed


def _known(locale: str) -> str:
    try:
        conventions(locale)
    except ValueError as error:
        raise MendgateError(f"The failure cannot be reported: {error}.") from None
    return locale


def answer_fields(
    exchange: Exchange, finish_reason: str | None, named: dict[str, Json], tool: str | None
) -> dict[str, Json]:
    """The caller's `finish_reason` is of the last answer, and cannot undo a cut.

    `named` has the record's `schema` or `schema_ref`.
    """

    def text(response: Response) -> Json:
        name = named.get("schema_ref", "").partition("@")[0]
        output = as_output(response, named.get("schema"), name, tool)
        return writable(output) if isinstance(output, str) else output

    *earlier, last = exchange.responses
    if finish_reason and not is_cut_off(last.finish_reason):
        last = replace(last, finish_reason=finish_reason)
    first, *later = *earlier, last
    history = [
        given(
            attempt_number=number,
            library=exchange.library,
            model_response=text(response),
            finish_reason=response.finish_reason,
            model=response.model,
        )
        for number, response in enumerate(later, 1)
    ]
    return {
        "output": text(first),
        "finish_reason": first.finish_reason,
        "model": first.model,
        "history": history[-MAX_LIBRARY_ATTEMPTS:] or None,
    }
