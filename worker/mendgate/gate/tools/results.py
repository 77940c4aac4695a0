"""Results that report a failure, by the conventions of JSON-RPC, MCP, GraphQL and `"ok"`."""

from collections.abc import Iterator
from contextlib import suppress

from mendgate.values.exact import Json, loads
from mendgate.values.text import quote

_FAILED = {"iserror": True, "ok": False, "success": False}
_GRAPHQL = {"errors", "data", "extensions"}


def failure_in(result: Json) -> str | None:
    """What a result says of its own failure. None if it reports none."""
    if not _reports_a_failure(result := _parsed(result)):
        return None
    parts = result["content"] if isinstance(result.get("content"), list) else ()
    texts = [str(part["text"]) for part in parts if isinstance(part, dict) and "text" in part]
    try:
        return " ".join(texts) or quote(result, 2000)
    except TypeError:
        return "The result reports a failure, and is not JSON."


def _reports_a_failure(result: Json, layers: int = 4) -> bool:
    if not (layers and isinstance(result, dict)):
        return False
    fields = {str(name).lower().replace("_", ""): said for name, said in result.items()}
    if any(fields.get(name) is flag for name, flag in _FAILED.items()):
        return True
    if fields.get("ok") is True or fields.get("success") is True:
        return False
    data = fields.get("data")
    has_data = any(v is not None for v in data.values()) if type(data) is dict else data is not None
    if fields.get("errors") and not has_data and ("data" in fields or fields.keys() <= _GRAPHQL):
        return True
    if "jsonrpc" in fields and fields.get("error"):
        return True
    return any(_reports_a_failure(_parsed(inner), layers - 1) for inner in _carried(fields))


def _carried(fields: dict[str, Json]) -> Iterator[Json]:
    """A tool's own result, inside that of JSON-RPC or MCP."""
    yield fields.get("structuredcontent")
    if "jsonrpc" in fields or len(fields) == 1:
        yield fields.get("result")
    match fields.get("content"):
        case [{"type": "text", "text": text}]:
            yield text


def _parsed(result: Json) -> Json:
    if isinstance(result, str) and result.lstrip().startswith("{"):
        with suppress(ValueError):
            return loads(result.encode())
    return result
