"""The part of Confluent Schema Registry's REST API that its Python client uses here."""

import json
import uuid
from urllib.parse import unquote, urlsplit


class FakeRegistry:
    """While `outage` is a status, every request gets that."""

    def __init__(self):
        self.versions, self.paths, self.forbidden, self.outage = [], [], set(), None
        self._sees_deleted = True

    def add(self, subject, schema, **fields):
        text = schema if isinstance(schema, str) else json.dumps(schema)
        known = [v["id"] for v in self.versions if v["schema"] == text]
        number = known[0] if known else len(self.versions) + 1
        self.versions.append(
            {
                "subject": subject,
                "version": sum(v["subject"] == subject for v in self.versions) + 1,
                "id": number,
                "guid": str(uuid.UUID(int=number)),
                "schema": text,
                "schemaType": "JSON",
                **fields,
            }
        )
        return self.versions[-1]

    def answer(self, path, body, _headers):
        self.paths.append(urlsplit(path).path)
        if self.outage:
            return self.outage, b"<html>no</html>"
        self._sees_deleted = "deleted=true" in path.lower()
        found = self._find([unquote(step) for step in self.paths[-1].split("/")[1:]], body)
        if isinstance(found, int):
            return found // 100, json.dumps({"error_code": found, "message": "no"}).encode()
        return 200, json.dumps(found).encode()

    def _find(self, steps, body):
        match steps:
            case ["subjects"]:
                return sorted({v["subject"] for v in self._with()})
            case ["subjects", subject, *_] if subject in self.forbidden:
                return 40301
            case ["subjects", subject, *_] if not self._with(subject=subject):
                return 40401
            case ["subjects", subject]:
                text = json.loads(body)["schema"]
                return next(iter(self._with(subject=subject, schema=text)), 40403)
            case ["subjects", subject, "versions", "latest"]:
                return self._with(subject=subject)[-1]
            case ["subjects", subject, "versions", version]:
                return next(iter(self._with(subject=subject, version=int(version))), 40402)
            case ["schemas", "ids", number, "versions"]:
                found = self._with(id=int(number))
                return [{"subject": v["subject"], "version": v["version"]} for v in found]
            case ["schemas", "ids", number]:
                return self._alone(id=int(number))
            case ["schemas", "guids", guid]:
                return self._alone(guid=guid)
        return 40400

    def _with(self, **fields):
        seen = (v for v in self.versions if self._sees_deleted or not v.get("deleted"))
        return [v for v in seen if fields.items() <= v.items()]

    def _alone(self, **fields):
        kept, self._sees_deleted = ("schema", "schemaType", "references"), True
        return next(({k: v[k] for k in kept if k in v} for v in self._with(**fields)), 40403)
