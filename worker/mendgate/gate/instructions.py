"""Repair instructions: each path, what was found there, and what is wanted."""

from collections.abc import Sequence

from mendgate.values.faults import Fault
from mendgate.values.paths import Path, place
from mendgate.values.text import shorten

_MOST_LINES = 50


def fault_lines(faults: Sequence[Fault]) -> str:
    lines = [f"- {place(f.path)}: {f.message}. Wanted: {f.wanted}." for f in faults[:_MOST_LINES]]
    if len(faults) > _MOST_LINES:
        lines.append(f"- Also wrong: {', '.join(place(f.path) for f in faults[_MOST_LINES:])}.")
    return "\n".join(lines)


def summary(faults: Sequence[Fault]) -> str:
    """The first fault, and how many follow, for one sentence."""
    more = f" (and {len(faults) - 1} more)" if len(faults) > 1 else ""
    return shorten(f"{place(faults[0].path)}: {faults[0].message}", 200) + more


def places(paths: Sequence[Path]) -> str:
    more = f" and {len(paths) - 5} more" if len(paths) > 5 else ""
    return ", ".join(shorten(place(path), 80) for path in paths[:5]) + more
