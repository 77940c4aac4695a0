"""How a key or an id is named where it must not be stored."""

import hashlib


def key_digest(key: bytes | None) -> str | None:
    """A key may itself be personal, such as a national id."""
    return None if key is None else hashlib.sha256(b"mendgate key " + key).hexdigest()[:32]
