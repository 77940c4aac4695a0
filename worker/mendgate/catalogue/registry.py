"""Schemas from Confluent Schema Registry.

The address comes from the settings alone. A record only ever chooses a subject, a version or an id.
"""

import re
import threading
import time
from collections.abc import Collection, Mapping
from typing import Any

from cachetools import LRUCache
from confluent_kafka.schema_registry import SchemaRegistryClient, SchemaRegistryError

from mendgate.catalogue.bundling import bundled
from mendgate.errors import MendgateError, UnavailableError
from mendgate.records.names import Reason, UnusableError
from mendgate.schema import InvalidSchemaError, Schema, compile_schema
from mendgate.values.exact import Json, loads
from mendgate.values.limits import TooLargeError
from mendgate.values.text import quote

FOUND_SECONDS = 30
MISSING_SECONDS = 2
_REMEMBERED = 2000
_MOST_REFERENCES = 200
# The gate asks from its poll loop, so it does its own waiting.
_CLIENT = {"timeout": 3, "max.retries": 0}

_REFERENCE = re.compile(
    r"id:(?P<id>[0-9]{1,10})|guid:(?P<guid>[0-9a-f-]{36})"
    r"|(?!\.+(?:@|\Z))(?P<subject>[\w:./ -]{1,255})(?:@(?P<version>.*))?",
    re.DOTALL,
)
_NO_VERSION = (40402, 42202)
_NO_SCHEMA = (40401, 40403, 42208)
_Answer = tuple[str, Schema] | UnusableError


class RegistryCatalogue:
    def __init__(self, properties: Mapping[str, str], named_by_policy: Collection[str]) -> None:
        numbered = {k: int(v) if v.isdecimal() else v for k, v in properties.items()}
        try:
            self._client = SchemaRegistryClient({**_CLIENT, **numbered})
        except (ValueError, TypeError, OSError) as error:
            cause = re.sub(r"//\S*@", "//", str(error))
            raise MendgateError(f"A setting under [registry] is wrong: {cause}.") from None
        self.address = re.sub(r"//[^/,]*@", "//", properties["url"])
        self._named = {name.casefold() for name in named_by_policy}
        self._answers: LRUCache[str, tuple[_Answer, float]] = LRUCache(_REMEMBERED)
        """Each with the time until which it holds. An old schema still serves in an outage."""
        self._lock = threading.Lock()

    def find(self, reference: str) -> tuple[str, Schema]:
        """Raises UnusableError or UnavailableError."""
        with self._lock:
            answer, until = self._answers.get(reference, (None, 0))
        if answer is None or until < time.monotonic():
            answer = self._renew(reference, answer)
        if isinstance(answer, UnusableError):
            raise UnusableError(answer.reason, str(answer))
        return answer

    def subjects(self) -> list[str]:
        """Raises UnavailableError."""
        try:
            return list(self._client.get_subjects())
        except Exception as error:
            raise self._down(error) from None

    def _renew(self, reference: str, answer: _Answer | None) -> _Answer:
        seconds = FOUND_SECONDS
        try:
            answer = self._ask(reference)
        except UnusableError as error:  # A copy, so that its traceback's schemas are not kept.
            answer, seconds = UnusableError(error.reason, str(error)), MISSING_SECONDS
        except UnavailableError:
            if not isinstance(answer, tuple):
                raise
        with self._lock:
            self._answers[reference] = answer, time.monotonic() + seconds
        return answer

    def _ask(self, reference: str) -> tuple[str, Schema]:
        unknown = f"The schema {quote(reference)} is not in the catalogue or the registry."
        if not (parts := _REFERENCE.fullmatch(reference)):
            raise UnusableError(Reason.UNKNOWN_SCHEMA, unknown)
        try:
            name, stored = self._fetch(parts)
            return name, compile_schema(self._bundle(stored, []))
        except UnusableError:
            raise
        except (InvalidSchemaError, TooLargeError) as error:
            message = f"The registry's schema {quote(reference)} is unusable: {error}."
            raise UnusableError(Reason.INVALID_SCHEMA, message) from None
        except SchemaRegistryError as error:
            if error.error_code in _NO_VERSION:
                raise _no_version(reference) from None
            if error.error_code in _NO_SCHEMA:
                raise UnusableError(Reason.UNKNOWN_SCHEMA, unknown) from None
            if error.http_status_code in (400, 403, 404, 422):
                # If the registry answers otherwise, waiting would let one record hold up the rest.
                self.subjects()
                refused = f"The registry refuses {quote(reference)} with {error.http_status_code}."
                raise UnusableError(Reason.UNKNOWN_SCHEMA, refused) from None
            raise self._down(error) from None
        except Exception as error:
            raise self._down(error) from None

    def _fetch(self, parts: re.Match[str]) -> tuple[str, Any]:
        """Records outlive a soft delete of their schema, and keep their subject's policy."""
        if subject := parts["subject"]:
            version = parts["version"] or "latest"
            if version == "latest":
                found = self._client.get_version(subject, "latest")
            elif re.fullmatch(r"[1-9][0-9]{0,8}", version):
                found = self._client.get_version(subject, int(version), deleted=True)
            else:
                raise _no_version(parts[0])
            return f"{subject}@{found.version}", found.schema
        if parts["guid"]:
            stored, places = self._client.get_schema_by_guid(parts["guid"]), []
        else:
            stored = self._client.get_schema(int(parts["id"]))
            places = self._client.get_schema_versions(int(parts["id"]), deleted=True)
        if not places:
            return self._name_in_policy(stored) or parts[0], stored
        first = min(places, key=lambda p: (str(p.subject).casefold() not in self._named, p.subject))
        return f"{first.subject}@{first.version}", stored

    def _name_in_policy(self, stored: Any) -> str | None:
        """The client cannot list a GUID's subjects, so ask each one that has terms of its own."""
        subjects = self._client.get_subjects(deleted=True)
        for subject in sorted(s for s in subjects if s.casefold() in self._named):
            try:
                found = self._client.lookup_schema(subject, stored, deleted=True)
                return f"{subject}@{found.version}"
            except SchemaRegistryError as error:
                if error.error_code not in _NO_SCHEMA:
                    raise
        return None

    def _bundle(self, stored: Any, followed: list[str]) -> Json:
        """The schema with those that it refers to inside it, since validation fetches nothing."""
        if stored.schema_type != "JSON":
            raise InvalidSchemaError(f"it is {stored.schema_type}, not JSON Schema")
        try:
            document = loads(stored.schema_str.encode())
        except ValueError as error:
            raise InvalidSchemaError(str(error)) from None
        linked = []
        for link in stored.references or () if isinstance(document, dict) else ():
            followed.append(link.name)
            if len(followed) > _MOST_REFERENCES:
                raise TooLargeError(f"it has more than {_MOST_REFERENCES} references")
            inner = self._client.get_version(link.subject, link.version, deleted=True).schema
            linked.append((link.name, self._bundle(inner, followed)))
        return bundled(document, linked) if linked else document

    def _down(self, error: Exception) -> UnavailableError:
        status = getattr(error, "http_status_code", None)
        cause = f"it answers {status}" if status else type(error).__name__
        return UnavailableError(
            f"The schema registry at {self.address} is unavailable: {cause}. "
            "Check it, and the settings under [registry]."
        )


def _no_version(reference: str) -> UnusableError:
    message = f"The registry has no such version as {quote(reference)}."
    return UnusableError(Reason.SCHEMA_VERSION_MISMATCH, message)
