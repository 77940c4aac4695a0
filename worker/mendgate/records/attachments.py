"""Images and documents in a prompt, in whichever library's shape, as OpenAI chat parts.

Nothing is fetched: an image's URL or a file's id is passed on for the model's server to resolve.
"""

import base64
import re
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
_TEXT_TYPES = ("text/", "application/json", "application/xml")
_TEXT_FORMATS = ("txt", "md", "csv", "html")  # Bedrock's
# The formats that a chat part may carry, by what base64 makes of their first bytes.
_SIGNATURES = {
    "iVBOR": "image/png",
    "/9j/": "image/jpeg",
    "R0lGOD": "image/gif",
    "UklGR": "image/webp",
    "JVBER": "application/pdf",
}
DATA_URL = re.compile(r"data:([\w.+-]+/[\w.+-]+)(?:;[\w-]+=[\w.-]+)*;base64,([A-Za-z0-9+/=]+)")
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
        named = f"{'image' if kind == 'image' else 'application'}/{facts.get('format')}"
        return from_base64(data, _first(facts, _MEDIA_TYPE) or named, facts)
    if address := address or data:
        if inline := DATA_URL.fullmatch(address):
            return from_base64(inline[2], inline[1], facts)
        # A chat part takes an image by its URL, and any other file only by its bytes.
        is_image = (_first(facts, _MEDIA_TYPE) or kind.removeprefix("input_")).startswith("image")
        return _image(address, facts) if is_image and address.startswith("http") else UNSENDABLE
    file_id = facts.get("file_id") or (facts.get("source_type") == "id" and facts.get("id"))
    is_file = file_id and "image" not in kind
    return {"type": "file", "file": {"file_id": file_id}} if is_file else UNSENDABLE


def from_base64(data: str, media_type: str = "", facts: Mapping[str, Json] | None = None) -> Json:
    facts = facts or {}
    known = (found for start, found in _SIGNATURES.items() if data.startswith(start))
    media_type = media_type if media_type in _SIGNATURES.values() else next(known, media_type)
    if media_type.startswith(_TEXT_TYPES) or facts.get("format") in _TEXT_FORMATS:
        with suppress(ValueError):
            return base64.b64decode(data, validate=True).decode("utf-8-sig")
    if media_type not in _SIGNATURES.values():
        return UNSENDABLE
    address = f"data:{media_type};base64,{data}"
    if media_type.startswith("image"):
        return _image(address, facts)
    name = _first(facts, ("filename", "title", "name")) or "document.pdf"
    return {"type": "file", "file": {"filename": name, "file_data": address}}


def _image(address: str, facts: Mapping[str, Json]) -> Json:
    detail = {"detail": facts["detail"]} if facts.get("detail") else {}
    return {"type": "image_url", "image_url": {"url": address, **detail}}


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
