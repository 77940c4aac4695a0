"""The fields of a failed output's record, from what its producer holds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

from mendgate.adapters.exchange import Exchange, read_exchange
from mendgate.adapters.foreign import writable
from mendgate.adapters.prompts import read_prompt, without_attachments
from mendgate.adapters.responses import Response
from mendgate.client.arguments import converted, require
from mendgate.client.failures import Options, encode, given, json_schema
from mendgate.errors import MendgateError
from mendgate.mending import is_cut_off
from mendgate.mending.labels import is_unrelated
from mendgate.reading.locales import conventions
from mendgate.records.failure import MAX_LIBRARY_ATTEMPTS
from mendgate.records.reading import MAX_RECORD_BYTES
from mendgate.values.exact import Json, dumps
from mendgate.values.paths import value_at

_ROOM_FOR_ATTEMPTS = 1 << 20


class RepairOptions(Options, total=False):
    """The keywords of `Client.report_output`."""

    prompt: Any
    error: BaseException | str | None
    finish_reason: str | None
    errors: Sequence[str | Mapping[str, Any]]
    context: Mapping[str, Any] | None
    partial_allowed: bool | None
    schema_ref: str | None
    locale: str | None
    keep_attachments: bool | None


_OF_AN_OUTPUT = RepairOptions.__optional_keys__ - Options.__optional_keys__


def split_options(
    schema: Any, output: Any, options: RepairOptions
) -> tuple[dict[str, Json], Options]:
    """The output's fields, and the options that a report of either kind takes."""
    others: dict[str, Any] = dict(options)
    others.pop("keep_attachments", None)
    own = {name: others.pop(name) for name in _OF_AN_OUTPUT & others.keys()}
    return output_fields(schema, output, **own), cast(Options, others)


def output_fields(
    schema: Any,
    output: Any,
    *,
    prompt: Any = None,
    error: BaseException | str | None = None,
    finish_reason: str | None = None,
    errors: Sequence[str | Mapping[str, Any]] = (),
    context: Mapping[str, Any] | None = None,
    partial_allowed: bool | None = None,
    schema_ref: str | None = None,
    locale: str | None = None,
) -> dict[str, Json]:
    """With all the prompt's attachments. Raises MendgateError."""
    require("locale", locale, str, 'text, such as "de-DE"')
    listed = converted("errors", errors, _listed, "a list")
    if isinstance(error, str):
        listed, error = [*_listed(error), *listed], None
    require("error", error, BaseException, "an exception or a message")
    exchange = read_exchange(output, error)
    reference = schema if isinstance(schema, str) else schema_ref
    document = None if reference else json_schema(schema)
    name = reference.partition("@")[0] if reference else value_at(document, ("title",))
    return {
        **answer_fields(exchange, finish_reason, name if isinstance(name, str) else ""),
        **({"schema_ref": reference} if reference else {"schema": document}),
        "prompt": exchange.prompt if prompt is None else read_prompt(prompt),
        "errors": [*exchange.errors, *listed] or None,
        "context": converted("context", context, dict, "a dict") if context else None,
        "partial_allowed": partial_allowed,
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
    """One error needs no list. A dict without a message goes from fields to what is wrong."""
    if isinstance(errors, Mapping) and errors.keys().isdisjoint(("message", "msg", "path", "loc")):
        return [f"{field}: {wrong}" for field, wrong in errors.items()]
    if isinstance(errors, str | Mapping):
        return [errors] if errors else []
    return [] if errors is None else list(errors)


def _known(locale: str) -> str:
    try:
        conventions(locale)
    except ValueError as error:
        raise MendgateError(f"The failure cannot be reported: {error}.") from None
    return locale


def answer_fields(exchange: Exchange, finish_reason: str | None, name: str = "") -> dict[str, Json]:
    """The caller's `finish_reason` is of the last answer, and cannot undo a cut."""
    *earlier, last = exchange.responses
    if finish_reason and not is_cut_off(last.finish_reason):
        last = replace(last, finish_reason=finish_reason)
    first, *later = *earlier, last
    history = [
        given(
            attempt_number=number,
            library=exchange.library,
            model_response=_text(response, name),
            finish_reason=response.finish_reason,
            model=response.model,
        )
        for number, response in enumerate(later, 1)
    ]
    return {
        "output": _text(first, name),
        "finish_reason": first.finish_reason,
        "model": first.model,
        "history": history[-MAX_LIBRARY_ATTEMPTS:] or None,
    }


def _text(response: Response, name: str) -> Json:
    """A call to another tool keeps its name, so that mending refuses it."""
    text = writable(response.text) if isinstance(response.text, str) else response.text
    if stray := next((tool for tool in response.tools if tool and is_unrelated(tool, name)), None):
        return f'{{"name": {dumps(writable(stray)).decode()}, "arguments": {text or "{}"}}}'
    return text
