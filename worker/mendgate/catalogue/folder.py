"""Schemas from a folder of files, and from pydantic models."""

import re
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from mendgate.errors import MendgateError
from mendgate.records.names import Reason, UnusableError
from mendgate.schema import InvalidSchemaError, Schema, compile_schema
from mendgate.settings.plugins import load
from mendgate.values.exact import loads
from mendgate.values.limits import TooLargeError
from mendgate.values.text import quote

if TYPE_CHECKING:
    from mendgate.gate.decide import Catalogue

_RESCAN_SECONDS = 2
_Entry = Schema | str
"""A schema, or why its file is unusable."""
_Entries = dict[str, dict[str, _Entry]]


class FolderCatalogue:
    """Files are `name.json`, `name@version.json` or `name/version.json`.

    A reference only ever selects among what is listed here: it never becomes a path or an import.
    """

    def __init__(self, folder: Path | None, models: Mapping[str, str] | None = None) -> None:
        if folder and not folder.is_dir():
            raise MendgateError(
                f'The schema folder "{folder}" does not exist. Set it with --schemas.'
            )
        self._folder = folder
        self.registry: Catalogue | None = None
        """Is asked for the names that are not here."""
        self._models = {name: _model(target) for name, target in (models or {}).items()}
        self._files: dict[Path, tuple[tuple[int, int], _Entry]] = {}
        self._entries: _Entries = {}
        self._scanned = -float("inf")
        self._lock = threading.Lock()

    def find(self, reference: str) -> tuple[str, Schema]:
        name, _, version = reference.partition("@")
        entries = self.entries()
        if (versions := entries.get(name)) is None:
            if self.registry:
                return self.registry.find(reference)
            where = "is not in the catalogue"
            if not entries:
                empty = "the schema folder has no .json files"
                where = f"is unknown: {empty if self._folder else 'no catalogue is set'}"
            raise UnusableError(Reason.UNKNOWN_SCHEMA, f"The schema {quote(name)} {where}.")
        version = version or next(reversed(versions))
        if (entry := versions.get(version)) is None:
            known = ", ".join(filter(None, versions)) or "no versions"
            message = f"The schema {quote(name)} has no version {quote(version)}. It has {known}."
            raise UnusableError(Reason.SCHEMA_VERSION_MISMATCH, message)
        if isinstance(entry, str):
            raise UnusableError(Reason.INVALID_SCHEMA, entry)
        return f"{name}@{version}" if version else name, entry

    def entries(self) -> _Entries:
        """Each name's versions, the latest last. Changes are picked up within a few seconds."""
        with self._lock:
            if time.monotonic() - self._scanned > _RESCAN_SECONDS:
                self._entries = self._scan()
                self._scanned = time.monotonic()
            return self._entries

    def _scan(self) -> _Entries:
        found: dict[str, _Entry] = {}
        folder = self._folder
        for file in sorted([*folder.glob("*.json"), *folder.glob("*/*.json")]) if folder else ():
            parts = file.relative_to(folder or "").parts
            # A mounted ConfigMap keeps its real files in hidden folders.
            if not any(part.startswith(".") for part in parts):
                reference = "@".join(parts).removesuffix(".json").removesuffix(".schema")
                found[reference] = self._read(file, "/".join(parts))
        entries: _Entries = {}
        found |= self._models
        for reference in sorted(found, key=_version_order):
            name, _, version = reference.partition("@")
            entries.setdefault(name, {})[version] = found[reference]
        return entries

    def _read(self, file: Path, shown: str) -> _Entry:
        try:
            status = file.stat()
            stamp = (status.st_mtime_ns, status.st_size)
            if file not in self._files or self._files[file][0] != stamp:
                text = file.read_text(encoding="utf-8-sig")
                self._files[file] = stamp, compile_schema(loads(text.encode()))
        except (OSError, ValueError, InvalidSchemaError, TooLargeError) as error:
            return f"The schema file {shown} is unusable: {str(error).rstrip('.')}."
        return self._files[file][1]


def _model(target: str) -> Schema:
    try:
        return compile_schema(load(target))
    except (InvalidSchemaError, TooLargeError) as error:
        raise MendgateError(f'"{target}" is no usable pydantic model: {error}') from None


def _version_order(reference: str) -> tuple[str, list[tuple[int, str]]]:
    """10 comes after 9, and 1.10 after 1.9."""
    name, _, version = reference.partition("@")
    parts = re.findall(r"\d+|\D+", version)
    return name, [(int(part), "") if part.isdecimal() else (-1, part) for part in parts]
