"""A provider's response as an output: when a value is one, and how a record keeps one."""

from contextlib import suppress

from mendgate.mending import phrases
from mendgate.mending.labels import ToolNames
from mendgate.mending.tree import NoAnswerError, Node
from mendgate.reading.messages import Response, ResponseError
from mendgate.reading.responses import Envelope, envelope_of
from mendgate.schema.places import Place
from mendgate.values.exact import Json, as_text, dumps
from mendgate.values.faults import FaultKind

_BOOKKEEPING = frozenset({"id", "object", "type", "model", "created", "created_at", "status"})
_OF_A_BLOCK = frozenset({"text", "content", "thinking", "reasoningContent", "summary"})


def response_in(value: Json, node: Node, root: Place) -> Response | None:
    """None unless `value`, whose tree is `node`, is a response that the schema did not ask for."""
    if value.keys() <= root.declared if type(value) is dict else root.admits("array"):
        return None
    envelope = envelope_of(value)
    if envelope is None or _is_asked_for(envelope, node, root):
        return None
    try:
        response = envelope.read()
    except ResponseError as error:
        raise NoAnswerError(FaultKind.UNREADABLE, f"found a response that {error}") from None
    if response.refusal:
        raise NoAnswerError(FaultKind.UNREADABLE, "found a response that holds a refusal")
    return response


def _is_asked_for(envelope: Envelope, node: Node, root: Place) -> bool:
    if not envelope.body:
        blocks = (block for block in envelope.message if isinstance(block, dict))
        return any(block.keys() <= root.declared for block in blocks)
    if envelope.sure:
        return (envelope.key in root.declared or not root.declared) and node.fits(root)
    own = envelope.body.keys() & root.declared - _BOOKKEEPING
    if envelope.key == "error":  # It may be the model's own word, and matters only if it fits.
        return bool(own) or not (root.declared and node.fits(root))
    holders = _OF_A_BLOCK if envelope.message is envelope.body else {envelope.key}
    if own - holders or {"role", "content"} <= root.declared:
        return True
    return bool(own or not root.declared) and node.fits(root)


def as_output(response: Response, names: ToolNames) -> Json:
    """The answer alone, where nothing around it needs judging. Else a message, for mending."""
    if not response.calls:
        return response.text if response.text != "" else response.refusal or ""
    first, *others = response.calls
    is_quiet = not response.text or phrases.is_harmless(response.text, before=True)
    if is_quiet and not others and (first.name is None or names.passes(first.name)):
        return as_text(first.arguments)
    calls = [
        {"type": "function", "function": {"name": call.name, "arguments": as_text(call.arguments)}}
        for call in response.calls
    ]
    return dumps({"role": "assistant", "content": response.text, "tool_calls": calls}).decode()


def without_response(value: Json) -> Json:
    """The answer's text, for a reader with no schema to tell a response from an answer by."""
    envelope = envelope_of(value)
    with suppress(ResponseError):
        if envelope and ((response := envelope.read()).calls or envelope.sure):
            return response.calls[0].arguments if response.calls else response.text
    return value
