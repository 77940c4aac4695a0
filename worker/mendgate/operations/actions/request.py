"""What a person asks for."""

import getpass
import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

from mendgate.errors import MendgateError
from mendgate.operations.held import DEAD_LETTER, HUMAN_REVIEW
from mendgate.records.resolution import Queue, Verb
from mendgate.settings import Settings
from mendgate.values.exact import Json
from mendgate.values.paths import ABSENT

MAX_NAME_CHARS = 200
MAX_NOTE_CHARS = 2_000

_NO_NAME = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_VISIBLE = re.compile(r"\w")

VERBS: dict[Queue, tuple[Verb, ...]] = {
    DEAD_LETTER: ("redrive", "discard"),
    HUMAN_REVIEW: ("approve", "edit", "retry", "reject"),
}
CLOSINGS: tuple[Verb, ...] = ("reject", "discard")

Via: TypeAlias = Literal["command", "console", "code"]
WAYS: dict[str, dict[Via, str]] = {
    "checked": {
        "command": 'tick "I checked" on its page, or give --checked',
        "console": 'tick "I checked" on its page',
        "code": "pass checked=True",
    },
    "new_fields": {
        "command": "give --new-fields",
        "console": 'tick "Add new fields"',
        "code": "pass new_fields=True",
    },
}
"""How a person gets past a refusal, in the words of where they are."""


@dataclass(frozen=True, slots=True)
class ActionRequest:
    action: Verb
    by: str
    note: str | None = None
    edited: Json = ABSENT
    """For edit, the value or a call's arguments. For redrive, a corrected failure."""
    salvage: bool = False
    """Approve the salvage, even where there is a proposal."""
    as_result: bool = False
    """`edited` is what the call returned, and not arguments to call with."""
    checked: bool = False
    """The person has made sure that a call of unknown outcome did not take effect."""
    new_fields: bool = False
    """The fields that `edited` adds are meant, although nothing names them."""
    chosen: bool = False
    """The person approves this record by itself, and so the first of two readings that differ."""
    via: Via = "command"

    def __post_init__(self) -> None:
        require_name(self.by)
        if len(self.note or "") > MAX_NOTE_CHARS:
            raise MendgateError(f"A note has at most {MAX_NOTE_CHARS:,} characters.")


def require_name(name: str) -> None:
    """Joiners, direction marks and wide spaces are part of how many names are written."""
    if len(name) > MAX_NAME_CHARS or _NO_NAME.search(name) or not _VISIBLE.search(name):
        raise MendgateError(
            f"An action needs its person's name, in at most {MAX_NAME_CHARS} printable "
            "characters. A command takes it as --by."
        )


def own_name(settings: Settings) -> str:
    """Who acts where nobody has signed in. Empty if the system cannot tell."""
    try:
        return settings.operations.user or getpass.getuser()
    except (KeyError, OSError):
        return ""
