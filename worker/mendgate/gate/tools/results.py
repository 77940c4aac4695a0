"""Results that report a failure, by the conventions of MCP, GraphQL and `{"ok": false}`."""

from mendgate.values.exact import Json
from mendgate.values.text import quote

_FAILED = {"isError": True, "is_error": True, "ok": False, "success": False}
_GRAPHQL = {"errors", "data", "extensions"}


def failure_in(result: Json) -> str | None:
    """What a result says of its own failure. None if it reports none."""
    if not isinstance(result, dict):
        return None
    only_errors = result.keys() <= _GRAPHQL and result.get("errors") and result.get("data") is None
    if not (only_errors or any(result.get(name) is flag for name, flag in _FAILED.items())):
        return None
    parts = result["content"] if isinstance(result.get("content"), list) else ()
    texts = [str(part["text"]) for part in parts if isinstance(part, dict) and "text" in part]
    try:
        return " ".join(texts) or quote(result, 2000)
    except TypeError:
        return "The result reports a failure, and is not JSON."
