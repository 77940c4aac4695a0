"""Images and documents in a prompt, in whichever library's shape, as OpenAI chat parts.

Nothing is fetched: a URL or a file's id is passed on for the model's server to resolve.
"""

import base64
from collections.abc import Mapping
from contextlib import suppress

from mendgate.values.exact import Json

_KINDS = frozenset(
    {"image", "image_url", "input_image", "document", "file", "input_file", "media", "text-plain"}
    | {"audio", "input_audio", "video", "video_url", "inline_data", "inlineData"}
    | {"file_data", "fileData", "unsendable"}
)
_DATA = ("base64", "data", "bytes", "file_data")
_ADDRESS = ("url", "image_url", "file_url", "file_uri", "fileUri")
_MEDIA_TYPE = ("media_type", "mime_type", "mimeType")
# What base64 makes of each format's first bytes.
_SIGNATURES = {
    "iVBOR": "image/png",
    "/9j/": "image/jpeg",
    "R0lGOD": "image/gif",
    "UklGR": "image/webp",
    "JVBER": "application/pdf",
}
UNSENDABLE: Json = {"type": "unsendable"}
"""Stands for an attachment that no chat part can carry."""


def attachment(part: Mapping[str, Json]) -> Json:
    """The part as a chat part, or as text if it is a text document. None if it is no attachment."""
    # Gemini's SDK gives a part a key for every kind, with None in all but one.
    holders = (key for key in part if key in _KINDS and isinstance(part[key], Mapping))
    kind = part.get("type") or next(holders, None)
    if not isinstance(kind, str) or kind not in _KINDS:
        return None
    if kind == "input_audio":
        return dict(part)
    facts = _facts(part, kind)
    if isinstance(text := facts.get("text", facts.get("content")), str | list):
        return text
    data, address = _first(facts, _DATA), _first(facts, _ADDRESS)
    if data and facts.get("type") == "text":
        return data
    if data and not data.startswith(("data:", "http:", "https:")):
        return from_base64(data, _first(facts, _MEDIA_TYPE), facts)
    if address := address or data:
        media_type = address[5:40] if address.startswith("data:") else _first(facts, _MEDIA_TYPE)
        return _addressed(address, media_type or kind.removeprefix("input_"), facts)
    if file_id := facts.get("file_id") or (facts.get("source_type") == "id" and facts.get("id")):
        return {"type": "file", "file": {"file_id": file_id}}
    return UNSENDABLE


def from_base64(data: str, media_type: str = "", facts: Mapping[str, Json] | None = None) -> Json:
    known = (found for start, found in _SIGNATURES.items() if data.startswith(start))
    media_type = media_type or next(known, "application/octet-stream")
    if media_type.startswith("text/"):
        with suppress(ValueError):
            return base64.b64decode(data, validate=True).decode()
    return _addressed(f"data:{media_type};base64,{data}", media_type, facts or {})


def _addressed(address: str, media_type: str, facts: Mapping[str, Json]) -> Json:
    if media_type.startswith("image"):
        detail = {"detail": facts["detail"]} if facts.get("detail") else {}
        return {"type": "image_url", "image_url": {"url": address, **detail}}
    if media_type.startswith(("audio", "video")):
        return UNSENDABLE
    name = _first(facts, ("filename", "title", "name")) or "document.pdf"
    return {"type": "file", "file": {"filename": name, "file_data": address}}


def _facts(part: Mapping[str, Json], kind: str) -> dict[str, Json]:
    """The libraries differ mostly in how deep they nest the same few fields."""
    facts = dict(part)
    for holder in (kind, "source"):
        if isinstance(inner := facts.get(holder), Mapping):
            del facts[holder]
            facts |= inner
    return {name: fact for name, fact in facts.items() if fact is not None}


def _first(facts: Mapping[str, Json], names: tuple[str, ...]) -> str:
    return next((facts[name] for name in names if isinstance(facts.get(name), str)), "")
