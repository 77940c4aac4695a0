"""Extract an invoice with the anthropic library and asyncio, and repair it in this process.

ANTHROPIC_API_KEY=... python examples/repair_with_anthropic.py MODEL
"""

import asyncio
import sys
from decimal import Decimal
from typing import Literal

from anthropic import AsyncAnthropic
from pydantic import BaseModel

import mendgate


class Invoice(BaseModel):
    invoice_id: str
    currency: Literal["EUR", "USD"]
    total: Decimal


llm = AsyncAnthropic()


def as_block(part):
    """mendgate gives a prompt's images and PDFs as OpenAI's chat parts."""
    match part:
        case {"type": "image_url", "image_url": {"url": url}}:
            kind = "image"
        case {"type": "file", "file": {"file_data": url}}:
            kind = "document"
        case {"type": "file", "file": {"file_id": file_id}}:
            return {"type": "document", "source": {"type": "file", "file_id": file_id}}
        case _:
            return part
    media_type, is_inline, data = url.removeprefix("data:").partition(";base64,")
    inline = {"type": "base64", "media_type": media_type, "data": data}
    return {"type": kind, "source": inline if is_inline else {"type": "url", "url": url}}


async def ask(messages, schema):
    """The system message goes apart. The messages hold the schema too, so it can be ignored."""
    system, *rest = messages
    for message in rest:
        if isinstance(message["content"], list):
            message["content"] = [as_block(part) for part in message["content"]]
    return await llm.messages.create(
        model=sys.argv[1], max_tokens=2000, system=system["content"], messages=rest
    )


async def main():
    messages = [
        {"role": "system", "content": f"Answer in JSON: {Invoice.model_json_schema()}"},
        {"role": "user", "content": "Invoice A-7\nTotal: 418.65 EUR"},
    ]
    response = await ask(messages, None)

    outcome = await mendgate.arepair(Invoice, response, prompt=messages, ask=ask)
    if outcome.value is None:
        sys.exit(f"It is {outcome.status}: {outcome.detail}")
    print(outcome.value.model_dump_json())
    print(outcome.evidence)


asyncio.run(main())
