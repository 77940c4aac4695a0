"""Small failures to test with, and the gate without Kafka."""

import json
from collections import defaultdict
from decimal import Decimal

from mendgate.catalogue.folder import FolderCatalogue
from mendgate.gate.decide import decide
from mendgate.gate.policy import Policy
from mendgate.gate.publication import Publisher
from mendgate.records.envelope import Incoming
from mendgate.values.exact import dumps

NOW = 1_800_000_000.0
NO_LIMITS = defaultdict(lambda: 16 << 20)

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


def verdict_on(failure, headers=(), *, catalogue=None, now=NOW, **policy):
    record = Incoming(encode(failure), header_list(headers))
    catalogue = catalogue or FolderCatalogue(None)
    return decide(record, policy=Policy(**policy), catalogue=catalogue, now=now)


def audit_entry(verdict):
    """As it is written to the audit topic."""
    return exact(Publisher(NO_LIMITS, "1").records(verdict)[1][-1].value)


def result_of(failure, headers=(), **options):
    return verdict_on(failure, headers, **options).result


def outcome(result):
    return result["route"], result["decision"]["reason_code"]


def exact(text):
    """JSON as another program would read it, keeping every digit."""
    return json.loads(text, parse_float=Decimal)
