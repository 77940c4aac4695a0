"""Keep addresses and credentials out of an error's text."""

import re
from collections.abc import Mapping
from urllib.parse import parse_qsl, urlsplit

from mendgate.values.text import shorten

MOST_READ = 10_000

_MOST_CHARS = 500
_SECRET_NAME = r"(?:key|token|secret|passw(?:or)?d|signature|sig|auth|authorization|cookie)"
_URL = re.compile(r"\b([a-z][a-z0-9+]{1,30}://)(?:[^\s/]*@)?([^\s/?#'\"]*)[^\s'\"]*")
_SECRET = re.compile(
    rf"(\bBearer |{_SECRET_NAME}=)[^\s&'\"]{{4,}}"
    rf"|((?:{_SECRET_NAME}['\"]: ?|header value b?)['\"])[^'\"]{{4,}}"
    r"|\bsk-[\w*-]{8,}|\b[sr]k_(?:live|test)_[\w*]{4,}",
    re.IGNORECASE,
)


def scrubbed(text: str) -> str:
    """One short line, with each address cut to its host."""
    text = _URL.sub(r"\1\2", " ".join(text[:MOST_READ].split()))
    return shorten(_SECRET.sub(r"\1\2[hidden]", text), _MOST_CHARS)


def without_credentials(body: str, headers: Mapping[str, object], url: str) -> str:
    """Servers quote the key that they refuse. `headers` and `url` are the request's."""
    for name, value in [*headers.items(), *parse_qsl(urlsplit(url).query)]:
        secret = str(value).rpartition(" ")[2]
        if len(secret) >= 6 and re.search(_SECRET_NAME, name, re.IGNORECASE):
            body = body.replace(secret, "[hidden]")
    return body
