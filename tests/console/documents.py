"""Held records whose source is a document, as a clerk meets them."""

import base64
import json

from tests.support.records import output

PIXEL = (  # A PNG
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADU"
    "lEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
PDF = b"%PDF-1.1\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF"
BILL = {
    "title": "invoice",
    "type": "object",
    "properties": {
        "supplier": {"type": "string"},
        "invoice_no": {"type": "string", "title": "Invoice number"},
        "due": {"type": "string", "format": "date", "title": "Due date"},
        "currency": {"enum": ["EUR", "USD", "GBP"]},
        "total": {"type": "number", "title": "Amount to pay", "minimum": 0},
    },
    "required": ["supplier", "invoice_no", "due", "currency", "total"],
}
KNOWN = {"supplier": "Harbor Office Supply", "invoice_no": "HO-2291"}
KNOWN |= {"due": "2027-02-28", "currency": "USD"}
TEXT = """Harbor Office Supply
14 Dock Road, Portland, ME

Invoice HO-2291
Issued 01/29/2027, due 02/28/2027. All amounts in USD.

| Item | Qty | Price | Sum |
|---|---|---|---|
| Standing desk | 4 | 620.00 | 2,480.00 |
| Task chair | 5 | 189.25 | 946.25 |
| Desk lamp | 8 | 40.00 | 320.00 |

Charges this month        3,746.25
Brought forward           1,613.25
Balance                   5,359.50

Please quote the invoice number with your payment."""
CHAT = [
    {"role": "system", "content": "Extract the invoice as JSON."},
    {"role": "user", "content": TEXT},
]


def disputed(name, prompt=CHAT):
    """The total was left out, and then read in two ways."""
    first = json.dumps(KNOWN)
    attempt = {
        "model_response": first[:-1] + ', "total": 3746.25}',
        "second_response": '{"total": 5359.50}',
    }
    return output(first, attempt, schema=BILL, prompt=prompt, id=name)


def blank(name, **more):
    """Only its supplier was read, and its budget is spent."""
    first = '{"supplier": "Harbor Office Supply", "currency": "dollars"}'
    return output(first, schema=BILL, id=name, attempts=3, **{"prompt": CHAT} | more)


def filing(name):
    """Of 460 values, six are wrong."""
    names = [f"item_{n}" for n in range(460)]
    properties = {name: {"type": "number", "title": f"Line {n}"} for n, name in enumerate(names)}
    value = {name: "see note" if n % 80 == 7 else n for n, name in enumerate(names)}
    schema = {"type": "object", "properties": properties, "required": names}
    return output(json.dumps(value), schema=schema, id=name, attempts=3, prompt="A filing.")


def with_parts(name, *parts):
    return disputed(name, [{"role": "user", "content": [{"type": "text", "text": TEXT}, *parts]}])


def inline(media_type, content):
    source = {
        "type": "base64",
        "media_type": media_type,
        "data": base64.b64encode(content).decode(),
    }
    return {"type": "image" if "image" in media_type else "document", "source": source}
