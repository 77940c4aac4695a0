"""Small schemas for the mending tests."""

TEXT = {"type": "string"}
NUMBER = {"type": "number"}
INTEGER = {"type": "integer"}
BOOLEAN = {"type": "boolean"}


def record(*optional, **fields):
    """A closed object in which every field is required, except those named first."""
    return {
        "type": "object",
        "properties": fields,
        "required": [name for name in fields if name not in optional],
        "additionalProperties": False,
    }


def list_of(items):
    return {"type": "array", "items": items}


ORDER = record("note", "tags", id=TEXT, qty=INTEGER, note=TEXT, tags=list_of(TEXT))
ALL_OPTIONAL = {"type": "object", "properties": {"id": TEXT, "qty": INTEGER}}
PAYMENT = {
    "oneOf": [{"$ref": "#/$defs/card"}, {"$ref": "#/$defs/bank"}],
    "$defs": {
        "card": record(method={"const": "card"}, ref=INTEGER, amount=NUMBER),
        "bank": record(method={"const": "bank"}, ref=TEXT, amount=NUMBER),
    },
}
