"""Moments are seconds since the epoch in the code, and ISO 8601 in UTC on the wire."""

import re
from datetime import UTC, datetime
from functools import lru_cache


def iso_time(seconds: float) -> str:
    whole, micros = divmod(round(seconds * 1e6), 1_000_000)
    return f"{_to_the_second(whole)}.{micros // 1000:03}Z"


@lru_cache(maxsize=8)
def _to_the_second(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()[:-6]


def read_time(text: str) -> float:
    """Raises ValueError. A time without a zone is UTC."""
    moment = datetime.fromisoformat(text)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def seconds_to_wait(retry_after: str, now: float) -> float | None:
    """What a Retry-After header asks for, in seconds or as a date."""
    from email.utils import parsedate_to_datetime  # Slow to import, and seldom needed.

    if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", retry_after):
        return float(retry_after)
    try:
        return max(parsedate_to_datetime(retry_after).timestamp() - now, 0)
    except (ValueError, OverflowError):
        return None


def age(seconds: float) -> str:
    for unit, size in (("d", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= size * (2 if unit == "d" else 1):
            return f"{int(seconds // size)} {unit}"
    return f"{max(int(seconds), 0)} s"
