"""A provider's response as an output: when a value is one, and how a record keeps one."""

import json
from contextlib import suppress

from mendgate.mending import phrases
from mendgate.mending.target import Target, is_named_for, names_among
from mendgate.mending.tree import NoAnswerError, Node
from mendgate.reading.messages import Response, ResponseError
from mendgate.reading.responses import Envelope, envelope_of
from mendgate.records.prompt import call_in
from mendgate.values.exact import Json, as_text
from mendgate.values.faults import FaultKind
from mendgate.values.paths import value_at

_BOOKKEEPING = frozenset(
    {"id", "object", "type", "model", "created", "created_at", "status", "name"}
)
_OF_A_BLOCK = frozenset({"text", "content", "thinking", "reasoningContent", "summary"})


def response_in(value: Json, node: Node, target: Target, *, known: bool) -> Response | None:
    """None unless `value`, whose tree is `node`, is a response that the schema did not ask for.

    An SDK's object is `known` to be one.
    """
    if not known and type(value) is dict and value.keys() <= target.root.declared:
        return None
    envelope = envelope_of(value, known=known)
    if envelope is None or (not known and _is_asked_for(envelope, value, node, target)):
        return None
    try:
        response = envelope.read()
    except ResponseError as error:
        raise NoAnswerError(FaultKind.UNREADABLE, f"found a response that {error}") from None
    if response.refusal:
        raise NoAnswerError(FaultKind.UNREADABLE, "found a response that holds a refusal")
    return response


def _is_asked_for(envelope: Envelope, value: Json, node: Node, target: Target) -> bool:
    root = target.root
    if isinstance(value, list | tuple):
        items = [root, *target.items]
        if any(isinstance(v, dict) and v.keys() <= p.declared for v in value for p in items):
            return True
        # A list of the schema's own items may look like blocks of text, but hardly like calls.
        last = None if envelope.sure else envelope.message[-1]
        is_own = not (envelope.sure or (isinstance(last, dict) and call_in(last)))
        return root.admits("array") and (is_own or not items[-1].declared)
    if envelope.sure:
        takes_any = not root.declared and root.admits("object")
        return (envelope.key in root.declared or takes_any) and node.fits(root)
    own = envelope.body.keys() & root.declared - _BOOKKEEPING
    if envelope.key == "error":  # It may be the model's own word, and matters only if it fits.
        own = own if "error" in envelope.body else envelope.body.keys() & root.declared
        return bool(own) or not (root.declared and node.fits(root))
    holders = _OF_A_BLOCK if envelope.message is envelope.body else {envelope.key}
    if own - holders or {"role", "content"} <= root.declared:
        return True
    return bool(own or not root.declared) and node.fits(root)


def as_output(
    response: Response, schema: Json, name: str | None = None, tool: str | None = None
) -> Json:
    """The answer alone, where nothing around it needs judging. Else a message, for mending."""
    if not response.calls:
        return response.text if response.text != "" else response.refusal or ""
    first, *others = response.calls
    names = names_among(name, value_at(schema, ("title",)))
    is_whole = not (others or response.afterword.strip()) and value_at(schema, ("type",)) != "array"
    is_quiet = not response.text or phrases.is_harmless(response.text, before=True)
    if is_quiet and is_whole and (first.name is None or is_named_for(first.name, names, tool)):
        return as_text(first.arguments)
    calls = [
        {"type": "function", "function": {"name": call.name, "arguments": as_text(call.arguments)}}
        for call in response.calls
    ]
    message = {"role": "assistant", "content": response.text, "tool_calls": calls}
    if response.afterword:
        blocks = [{"type": "text", "text": words} for words in (response.text, response.afterword)]
        message = {"role": "assistant", "content": [blocks[0], *calls, blocks[1]]}
    return json.dumps(message, ensure_ascii=False)  # It takes half a surrogate pair, left by a cut.


def without_response(value: Json) -> Json:
    """The answer's text, for a reader with no schema to tell a response from an answer by."""
    envelope = envelope_of(value)
    with suppress(ResponseError):
        if envelope and ((response := envelope.read()).calls or envelope.sure):
            given = [as_text(call.arguments) for call in response.calls] or [response.text]
            return given[0] if len(given) == 1 else f"[{','.join(given)}]"
    return value
