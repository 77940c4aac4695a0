"""Results that report a failure, by the conventions of JSON-RPC, MCP, GraphQL and `"ok"`."""

from contextlib import suppress

from mendgate.values.exact import Json, loads
from mendgate.values.text import quote

_FAILED = {"iserror": True, "is_error": True, "ok": False, "success": False}
_GRAPHQL = {"errors", "data", "extensions"}


def failure_in(result: Json) -> str | None:
    """What a result says of its own failure. None if it reports none."""
    if isinstance(result, str) and result.startswith("{"):
        with suppress(ValueError):
            result = loads(result.encode())
    if not _reports_a_failure(result):
        return None
    parts = result["content"] if isinstance(result.get("content"), list) else ()
    texts = [str(part["text"]) for part in parts if isinstance(part, dict) and "text" in part]
    try:
        return " ".join(texts) or quote(result, 2000)
    except TypeError:
        return "The result reports a failure, and is not JSON."


def _reports_a_failure(result: Json, layers: int = 3) -> bool:
    if not (layers and isinstance(result, dict)):
        return False
    flags = {str(name).lower(): said for name, said in result.items()}
    if any(flags.get(name) is flag for name, flag in _FAILED.items()):
        return True
    if "jsonrpc" in result:
        return bool(result.get("error")) or _reports_a_failure(result.get("result"), layers - 1)
    data = result.get("data")
    fields = data.values() if isinstance(data, dict) else [data]
    has_errors = result.get("errors") and ("data" in result or result.keys() <= _GRAPHQL)
    if has_errors and all(field is None for field in fields):
        return True
    return _reports_a_failure(result.get("structuredContent"), layers - 1)
