"""What a team would write around json_repair: repair, validate, route, and keep an audit copy.

The peers run in an environment of their own, so nothing in this folder imports mendgate.
"""

import os
import time
from functools import cache
from pathlib import Path

import json_repair
import orjson

BOOTSTRAP = os.environ.get("MENDGATE_BOOTSTRAP")
GROUP = os.environ.get("MENDGATE_GROUP")
PREFIX = os.environ.get("MENDGATE_TOPICS__PREFIX")
ROUTES = ("repaired", "repair-retry")


@cache
def validator(schema):
    """`schema` is a name, or a schema's own JSON."""
    document = orjson.loads(Path(f"{schema}.json").read_bytes() if type(schema) is str else schema)
    if os.environ["VALIDATOR"] == "jsonschema-rs":
        import jsonschema_rs

        return jsonschema_rs.validator_for(document, offline=True, validate_formats=True)
    import jsonschema

    kind = jsonschema.validators.validator_for(document)
    return kind(document, format_checker=kind.FORMAT_CHECKER)


def decide(record):
    failure = orjson.loads(record)
    value = json_repair.loads(failure["output"])
    schema = failure.get("schema_ref") or orjson.dumps(failure["schema"])
    errors = [error.message for error in validator(schema).iter_errors(value)]
    found = {"errors": errors} if errors else {"value": value}
    return {"id": failure.get("id"), "route": ROUTES[bool(errors)], **found, "failure": failure}


def handle(record):
    """The route, the result and the audit entry."""
    result = decide(record)
    return result["route"], orjson.dumps(result), orjson.dumps({**result, "time": time.time()})
