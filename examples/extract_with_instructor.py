"""Extract an invoice with instructor, and hand mendgate what instructor gives up on.

mendgate run
OPENAI_BASE_URL=... OPENAI_API_KEY=... python examples/extract_with_instructor.py MODEL
"""

import sys
from decimal import Decimal
from typing import Literal

import instructor
from instructor.core import InstructorError
from openai import OpenAI
from pydantic import BaseModel

import mendgate


class Invoice(BaseModel):
    invoice_id: str
    currency: Literal["EUR", "USD"]
    total: Decimal


llm = instructor.from_openai(OpenAI())
client = mendgate.Client()
messages = [{"role": "user", "content": "Extract this.\nInvoice A-7\nTotal: 418.65 EUR"}]

try:
    invoice = llm.create(model=sys.argv[1], messages=messages, response_model=Invoice)
except InstructorError as error:
    outcome = client.report_output(Invoice, error, prompt=messages).outcome()
    if outcome.value is None:
        sys.exit(f"{outcome.id} is {outcome.status}: {outcome.detail}")
    invoice = outcome.value

print(invoice.model_dump_json())
