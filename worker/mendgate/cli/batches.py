"""Turn the lines of a provider's batch result file into failures."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mendgate.adapters.exchange import Exchange
from mendgate.adapters.prompts import read_prompt
from mendgate.client.failures import encode, given, json_schema
from mendgate.client.outputs import answer_fields, with_attachments_that_fit
from mendgate.errors import MendgateError
from mendgate.reading.messages import Response, ResponseError
from mendgate.reading.responses import envelope_of
from mendgate.records.envelope import Incoming
from mendgate.values.exact import Json, as_text, dumps, loads
from mendgate.values.paths import value_at


def schema_field(schema: str) -> dict[str, Json]:
    """A file's schema goes into each record. Anything else is a name in the catalogue."""
    file = Path(schema)
    if not (file.suffix == ".json" or file.name != schema or file.is_file()):
        return {"schema_ref": schema}
    try:
        return {"schema": json_schema(loads(file.read_text(encoding="utf-8-sig").encode()))}
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise MendgateError(f'Cannot read the schema "{schema}": {cause}.') from None


def requests_by_id(lines: Iterable[Incoming]) -> dict[str, dict[str, Json]]:
    """What each request of OpenAI's or Anthropic's adds to its failure."""
    requests = {}
    for line in lines:
        match _parsed(line):
            case {"custom_id": name, "body": dict(body)} | {
                "custom_id": name,
                "params": dict(body),
            }:
                requests[str(name)] = _asked_in(body)
            case _:
                raise MendgateError(
                    f'{line.position} is no request: it needs "custom_id", and "body" or "params".'
                )
    return requests


def as_failures(
    lines: Iterable[Incoming], schema: dict[str, Json], requests: dict[str, dict[str, Json]]
) -> Iterator[Incoming]:
    """A line that is a failure already gets only the schema, if it has none."""
    for line in lines:
        body = _parsed(line)
        if not isinstance(body, dict):
            yield line
        elif (envelope := envelope_of(body)) and envelope.sure:
            name = body.get("custom_id") or body.get("id")
            asked = requests.get(str(name), {"prompt": None})
            response = Response(as_text(body))  # The gate says why it holds no answer.
            with suppress(ResponseError):
                response = envelope.read()
            answer = answer_fields(Exchange([response]), None, schema, asked.get("tool"))
            fields = with_attachments_that_fit({**answer, **schema, **asked}, keep=True)
            yield replace(line, value=encode(given(id=name, **fields)))
        else:
            lacks = "output" in body and not (body.get("schema_ref") or "schema" in body)
            yield replace(line, value=dumps(body | schema)) if lacks else line


def _asked_in(body: dict[str, Json]) -> dict[str, Json]:
    system, said = body.get("system") or body.get("instructions"), body.get("messages")
    messages = [{"role": "system", "content": system}] if system else []
    said = said or body.get("input") or body.get("prompt") or []
    messages += said if isinstance(said, list) else [said]
    # The one tool that a request forces on the model is the one that gives the answer.
    forced = (value_at(body, ("tool_choice", *path)) for path in (["name"], ["function", "name"]))
    tool = next((name for name in forced if isinstance(name, str)), None)
    return {"prompt": read_prompt(messages) or None, "tool": tool}


def _parsed(line: Incoming) -> Json:
    try:
        return loads(line.value or b"")
    except ValueError:
        return None
