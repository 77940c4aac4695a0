"""Suggest the name that a mistyped one was meant to be."""

from collections.abc import Iterable
from difflib import get_close_matches


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence with a leading space, or nothing."""
    known = list(known)
    misplaced = [key for key in known if key.endswith("." + name)]
    nearest = misplaced or get_close_matches(name, known, n=1, cutoff=0.5)
    return f' Did you mean "{nearest[0]}"?' if nearest else ""
