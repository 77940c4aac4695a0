"""The system prompts. A file in the `prompts` folder replaces the bundled one of its name."""

import re
from dataclasses import dataclass
from pathlib import Path

from mendgate.errors import MendgateError
from mendgate.values.exact import digest

BUNDLED = Path(__file__).parent
_SECOND = "second-reading"
_VERSION_LINE = re.compile(r"\Aversion: *(\S+) *\n")


@dataclass(frozen=True, slots=True)
class Prompt:
    text: str
    version: str
    """The file's own version and a digest, so that an edit shows even if nobody counts it."""


def load_prompt(name: str, folder: Path | None) -> Prompt:
    """A second reading has the repair's prompt, for the provider's cache, unless given its own."""
    if name == _SECOND and not (folder and (folder / f"{name}.md").exists()):
        name = "repair"
    known = sorted([*(file.name for file in BUNDLED.glob("*.md")), f"{_SECOND}.md"])
    if folder and not any((folder / file).exists() for file in known):
        raise MendgateError(f'The prompts folder "{folder}" has none of {", ".join(known)}.')
    file = next(f for d in (folder or BUNDLED, BUNDLED) if (f := d / f"{name}.md").exists())
    try:
        written = file.read_text(encoding="utf-8-sig")
    except (OSError, ValueError) as error:
        raise MendgateError(f'Cannot read the prompt "{file}": {error}') from None
    stated = _VERSION_LINE.match(written)
    text = _VERSION_LINE.sub("", written).strip()
    return Prompt(text, f"{name}@{stated[1] if stated else 0}+{digest(text)[:8]}")
