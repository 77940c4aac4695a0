"""Small failures, and their bytes on the wire."""

import json
from decimal import Decimal

from mendgate.values.exact import dumps

INVOICE = {
    "title": "invoice",
    "type": "object",
    "properties": {
        "invoice_id": {"type": "string"},
        "currency": {"enum": ["EUR", "USD"]},
        "total": {"type": "number"},
    },
    "required": ["invoice_id", "currency", "total"],
    "additionalProperties": False,
}
PROMPT = "Extract this invoice.\nInvoice A-7\nTotal: 418.65"
GOOD = '{"invoice_id": "A-7", "currency": "EUR", "total": 418.65}'
VALUE = {"invoice_id": "A-7", "currency": "EUR", "total": Decimal("418.65")}
MENDABLE = GOOD[:-1] + ",}"
BAD_ENUM = GOOD.replace("EUR", "euros")
NO_TOTAL = '{"invoice_id": "A-7", "currency": "EUR"}'


def output(text=MENDABLE, *answers, **fields):
    """A failed output, with a later attempt for each of `answers`."""
    history = [a if isinstance(a, dict) else {"model_response": a} for a in answers]
    schema = {} if "schema_ref" in fields else {"schema": INVOICE}
    return {"output": text, **schema, **({"history": history} if history else {}), **fields}


def call(*history, **fields):
    return {
        "kind": "tool_call",
        "tool": "search",
        "arguments": {"query": "late"},
        "error_message": "it failed",
        **({"history": list(history)} if history else {}),
        **fields,
    }


def encode(failure):
    return dumps(failure) if isinstance(failure, dict) else failure


def header_list(headers):
    pairs = headers.items() if isinstance(headers, dict) else headers
    return [(name, text.encode() if isinstance(text, str) else text) for name, text in pairs]


def exact(text):
    """JSON as another program would read it, keeping every digit."""
    return json.loads(text, parse_float=Decimal)
