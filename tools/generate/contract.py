"""The files under schemas/ and topics/, generated from the code. `make generate` writes them."""

import sys
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from mendgate.demo.flow import SCHEMAS
from mendgate.records import topology
from mendgate.records.claims import ClaimsRecord
from mendgate.records.erasure import Dropped, Erasure
from mendgate.records.failure import Failure
from mendgate.records.loss import LossEntry
from mendgate.records.resolution import Resolution
from mendgate.records.result import AuditEntry, Result
from mendgate.values.exact import Json, dumps
from tools.generate.asyncapi import asyncapi

_DRAFT = "https://json-schema.org/draft/2020-12/schema"


def generated_files() -> dict[str, bytes]:
    """Each file's content, by its path in the repository."""
    schemas = {
        "failure": _schema("mendgate failure", Failure),
        "result": _schema("mendgate result", Result),
        "audit": _schema("mendgate audit entry", AuditEntry),
        "loss": _schema("mendgate audit entry of a loss", LossEntry),
        "resolution": _schema("mendgate resolution", Resolution),
        "erasure": _schema("mendgate erasure, or a record that it ended", Erasure | Dropped),
        "claims": _schema("mendgate claims record", ClaimsRecord),
    }
    documents = {
        **{f"schemas/{name}.schema.json": schema for name, schema in schemas.items()},
        "topics/topology.json": [_describe(topic) for topic in topology.TOPICS],
        "topics/asyncapi.json": asyncapi(schemas),
    }
    files = {path: dumps(document, indent=True) + b"\n" for path, document in documents.items()}
    examples = sorted(SCHEMAS.glob("*.json"))
    return files | {f"schemas/examples/{file.name}": file.read_bytes() for file in examples}


def _schema(title: str, model: Any) -> Json:
    return {"$schema": _DRAFT, **TypeAdapter(model).json_schema(), "title": title}


def _describe(topic: topology.Topic) -> Json:
    return {
        "name": topic.name,
        "purpose": topic.purpose,
        "holds": topic.holds,
        "partitions": topology.PARTITIONS,
        "config": topic.config,
        "writers": topic.writers,
        "readers": topic.readers,
    }


if __name__ == "__main__":
    for name, content in generated_files().items():
        target = Path(sys.argv[1], name)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)
