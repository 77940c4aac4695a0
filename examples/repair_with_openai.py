"""Extract an invoice with the openai library, and repair the answer in this process.

OPENAI_API_KEY=... python examples/repair_with_openai.py MODEL
"""

import sys
from decimal import Decimal
from typing import Literal

from openai import OpenAI
from pydantic import BaseModel

import mendgate


class Invoice(BaseModel):
    invoice_id: str
    currency: Literal["EUR", "USD"]
    total: Decimal


llm = OpenAI()


def ask(messages, schema):
    wanted = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
    return llm.chat.completions.create(model=sys.argv[1], messages=messages, response_format=wanted)


messages = [{"role": "user", "content": "Extract this.\nInvoice A-7\nTotal: 418.65 EUR"}]
response = ask(messages, Invoice.model_json_schema())

outcome = mendgate.repair(Invoice, response, prompt=messages, ask=ask)
if outcome.value is None:
    sys.exit(f"It is {outcome.status}: {outcome.detail}")
print(outcome.value.model_dump_json())
print(outcome.evidence)
