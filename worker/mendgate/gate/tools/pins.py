"""Changes to a call's arguments that no repairer may make."""

from collections.abc import Iterator, Sequence

from mendgate.gate.tools.calls import Call
from mendgate.values.exact import Json, same
from mendgate.values.paths import ABSENT, Path, differences, pointer, value_at


def changed_pins(pinned: Sequence[str], before: Json, after: Json) -> list[str]:
    """The pinned arguments that differ. A pin is a name, `payee.iban` or `/payee/iban`."""
    return [pin for pin in pinned if not same(_pinned(before, pin), _pinned(after, pin))]


def forbidden_changes(
    before: Call, after: Call, pinned: Sequence[str], *, only_faulted: bool
) -> Iterator[str]:
    """The arguments that changed from one call to the next, and may not. Mending is no change."""
    if same(before.parsed_arguments, after.parsed_arguments):
        return
    mended = before.checked
    forms = [before.parsed_arguments, *([mended.value] if mended and mended.ok else [])]
    now = after.parsed_arguments
    yield from (pin for pin in pinned if all(changed_pins([pin], form, now) for form in forms))
    if only_faulted:
        for path, *_ in differences(forms[-1], now, in_lists=True):
            as_it_was = same(value_at(forms[0], path), value_at(now, path))
            if not (as_it_was or before.faults(path)):
                yield pointer(path).removeprefix("/") or "the arguments"


def _pinned(arguments: Json, pin: str) -> Json:
    if not isinstance(arguments, dict | list):  # Any part of a text could be the pinned one.
        return arguments
    if (value := value_at(arguments, (pin,))) is not ABSENT:
        return value
    steps = pin[1:].split("/") if pin.startswith("/") else pin.split(".")
    path: Path = tuple(int(step) if step.isdecimal() else step for step in steps)
    return value_at(arguments, path)
