"""Schemas from a folder of files, and from pydantic models."""

import re
import threading
import time
from collections.abc import Mapping
from pathlib import Path

from mendgate.errors import MendgateError
from mendgate.records.names import Reason, UnusableError
from mendgate.schema import InvalidSchemaError, Schema, compile_schema
from mendgate.settings.plugins import load
from mendgate.values.exact import loads
from mendgate.values.limits import TooLargeError
from mendgate.values.text import quote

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
        self._models = {name: _model(target) for name, target in (models or {}).items()}
        self._files: dict[Path, tuple[tuple[int, int], _Entry]] = {}
        self._entries: _Entries = {}
        self._found: dict[str, tuple[_Entries, tuple[str, Schema]]] = {}
        self._scanned = -float("inf")
        self._lock = threading.Lock()

    def find(self, reference: str) -> tuple[str, Schema]:
        entries = self.entries()
        if (found := self._found.get(reference)) is None or found[0] is not entries:
            found = self._found[reference] = entries, self._look_up(reference, entries)
        return found[1]

    def _look_up(self, reference: str, entries: _Entries) -> tuple[str, Schema]:
        name, _, version = reference.partition("@")
        versions = entries.get(name)
        if versions is None:
            where = "is not in the catalogue"
            if not entries:
                empty = "the schema folder has no .json files"
                where = f"is unknown: {empty if self._folder else 'no catalogue is set'}"
            raise UnusableError(Reason.UNKNOWN_SCHEMA, f"The schema {quote(name)} {where}.")
        version = version or max(versions, key=_version_order)
        entry = versions.get(version)
        if entry is None:
            known = ", ".join(sorted(filter(None, versions), key=_version_order)) or "no versions"
            message = f"The schema {quote(name)} has no version {quote(version)}. It has {known}."
            raise UnusableError(Reason.SCHEMA_VERSION_MISMATCH, message)
        if isinstance(entry, str):
            raise UnusableError(Reason.INVALID_SCHEMA, entry)
        return f"{name}@{version}" if version else name, entry

    def entries(self) -> _Entries:
        """Each name's versions. New and changed files are picked up within a few seconds."""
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
        for reference, entry in {**found, **self._models}.items():
            name, _, version = reference.partition("@")
            entries.setdefault(name, {})[version] = entry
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


def _version_order(version: str) -> list[tuple[int, str]]:
    """10 comes after 9, and 1.10 after 1.9."""
    return [(int(p), "") if p.isdecimal() else (-1, p) for p in re.findall(r"\d+|\D+", version)]
