"""Failures of about 1 KB, no two alike, with a fixed mix of faults."""

import json
import random

_LINE = {
    "type": "object",
    "properties": {
        "sku": {"type": "string", "pattern": "^[A-Z]{2}-[0-9]{5}$"},
        "description": {"type": "string"},
        "quantity": {"type": "integer", "minimum": 1},
        "unit_price": {"type": "number"},
    },
    "required": ["sku", "description", "quantity", "unit_price"],
    "additionalProperties": False,
}
SCHEMA = {
    "type": "object",
    "properties": {
        "invoice_id": {"type": "string"},
        "customer": {"type": "string"},
        "issued": {"type": "string", "format": "date"},
        "currency": {"enum": ["EUR", "USD", "GBP"]},
        "paid": {"type": "boolean"},
        "lines": {"type": "array", "items": _LINE},
        "total": {"type": "number"},
    },
    "required": ["invoice_id", "customer", "issued", "currency", "paid", "lines", "total"],
    "additionalProperties": False,
}
_WORDS = "steel bolt washer copper cable bracket sensor valve filter panel hinge gasket".split()  # noqa: SIM905


def _without(value, name):
    return {key: item for key, item in value.items() if key != name}


# Each fault's share in a hundred, its route, and how it spoils a value.
FAULTS = {
    "code fence": (25, "repaired", lambda v: f"```json\n{json.dumps(v)}\n```"),
    "prose around": (15, "repaired", lambda v: f"Here is the invoice:\n{json.dumps(v)}\nThanks!"),
    "trailing comma": (10, "repaired", lambda v: json.dumps(v)[:-1] + ",}"),
    "Python literals": (10, "repaired", repr),
    "number as a string": (10, "repaired", lambda v: json.dumps({**v, "total": str(v["total"])})),
    "enum in lower case": (5, "repaired", lambda v: json.dumps({**v, "currency": "eur"})),
    "not in the enum": (10, "repair-retry", lambda v: json.dumps({**v, "currency": "euros"})),
    "field left out": (5, "repair-retry", lambda v: json.dumps(_without(v, "total"))),
    "cut off": (10, "repair-retry", lambda v: json.dumps(v)[:-90]),
}


def failures(count, seed=1):
    """Each failure's id, bytes and fault."""
    chance = random.Random(seed)
    shares = [share for share, _, _ in FAULTS.values()]
    for number in range(count):
        value, (fault,) = _invoice(chance), chance.choices(list(FAULTS), shares)
        record = {
            "id": f"f{number}",
            "schema_ref": "invoice",
            "model": "extractor-large",
            "prompt": f"Extract invoice {value['invoice_id']} for {value['customer']} as JSON, "
            f"with every line. It was issued on {value['issued']}. Total: {value['total']}",
            "output": FAULTS[fault][2](value),
        }
        yield record["id"], json.dumps(record).encode(), fault


def _invoice(chance):
    lines = [
        {
            "sku": f"{chance.choice(['AB', 'KV', 'ZX'])}-{chance.randrange(10_000, 100_000)}",
            "description": " ".join(chance.choices(_WORDS, k=4)),
            "quantity": chance.randint(1, 40),
            "unit_price": chance.randrange(100, 50_000) / 100,
        }
        for _ in range(5)
    ]
    return {
        "invoice_id": f"INV-{chance.randrange(10**8):08}",
        "customer": " ".join(chance.choices(_WORDS, k=2)).title() + " Ltd",
        "issued": f"2026-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}",
        "currency": chance.choice(["EUR", "USD", "GBP"]),
        "paid": chance.random() < 0.5,
        "lines": lines,
        "total": round(sum(line["quantity"] * line["unit_price"] for line in lines), 2),
    }
