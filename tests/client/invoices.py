"""An invoice model, and completions whole enough for the real libraries."""

from decimal import Decimal
from typing import Literal

from pydantic import BaseModel, field_validator, model_validator

from tests.support.model import Http

MESSAGES = [{"role": "user", "content": "Extract this invoice.\nInvoice A-7\nTotal: 418.65"}]
CUT = '{"invoice_id": "A-7", "currency": "eur", "total": 41'


class Invoice(BaseModel):
    invoice_id: str
    currency: Literal["EUR", "USD"]
    total: Decimal

    @field_validator("invoice_id")
    @classmethod
    def _is_known(cls, name):
        if name == "X-0":
            raise ValueError("no such invoice")
        return name

    @model_validator(mode="after")
    def _is_within_the_limit(self):
        if self.currency == "USD" and self.total > 100:
            raise ValueError("over the limit for USD")
        return self


def as_json(body, status=200):
    return Http(status, body, {"Content-Type": "application/json"})


def said(content, finish_reason="stop", **message):
    message = {"role": "assistant", "content": content, **message}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    usage = {"prompt_tokens": 70, "completion_tokens": 5, "total_tokens": 75}
    about = {"id": "c", "object": "chat.completion", "created": 1, "model": "small"}
    return as_json({**about, "choices": [choice], "usage": usage})


def called(*arguments, name="Invoice", finish_reason="tool_calls"):
    calls = [
        {"id": f"call-{n}", "type": "function", "function": {"name": name, "arguments": text}}
        for n, text in enumerate(arguments)
    ]
    return said(None, finish_reason, tool_calls=calls)
