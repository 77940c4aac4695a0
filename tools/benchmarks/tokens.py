"""The tokens that one repair costs, beside instructor's re-ask on the same failure."""

import json
from datetime import date
from itertools import takewhile
from operator import eq
from typing import Literal

import instructor
from openai import OpenAI
from pydantic import BaseModel, create_model
from tokenizers import Tokenizer

import mendgate
from tools.harness.long_answers import LimitedModel, prompt_for, rows
from tools.harness.model import Http, ModelServer

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
FORM = {
    **{"invoice_id": "KV-6002", "order_id": "PO-88213", "customer_id": "C-40417"},
    **{"issued": date(2027, 2, 12), "due": date(2027, 3, 14), "delivered": date(2027, 2, 9)},
    **{"seller": "Kestrel Valves Ltd", "seller_address": "14 Quay Street, Leeds LS1 4DL"},
    **{"buyer": "Marsh & Daughters", "buyer_address": "2 Mill Lane, York YO1 7HH"},
    **{"vat_number": "GB 412 5566 01", "iban": "GB29 NWBK 6016 1331 9268 19"},
    **{"contact": "Ramona Vance", "email": "accounts@kestrel.example", "terms": "30 days net"},
    **{"net": 1250.25, "shipping": 24.5, "tax": 254.95, "total": 1529.7},
}
Form = create_model(
    "Form", currency=(Literal["GBP", "EUR"], ...), **{k: (type(v), ...) for k, v in FORM.items()}
)


class Invoice(BaseModel):
    invoice_id: str
    currency: Literal["GBP", "EUR"]
    total: float


class Row(BaseModel):
    date: date
    payee: str
    amount: float


class Statement(BaseModel):
    account: str
    rows: list[Row]
    closing: float


def failures():
    """Each one's name, model, right answer and failed text."""
    short = {"invoice_id": "A-7", "currency": "GBP", "total": 418.65}
    yield "3 fields, one with a unit", Invoice, short, json.dumps(short | {"total": "GBP 418.65"})
    form = json.loads(json.dumps({"currency": "GBP", **FORM}, default=str))
    yield "20 fields, one with a unit", Form, form, json.dumps(form | {"total": "GBP 1529.70"})
    yield "20 fields, one missing", Form, form, json.dumps(form).replace(', "tax": 254.95', "")
    statement = {"account": "GB-77", "rows": rows(300), "closing": 8123.45}
    text = json.dumps(statement)
    yield "300 rows, one with a unit", Statement, statement, text.replace("382.25", '"GBP 382.25"')
    yield "300 rows, cut after 109", Statement, statement, text[: text.index("Shop K209")]


def with_mendgate(model, truth, failed):
    """What each request sent, and its reply."""
    is_cut = not failed.endswith("}")
    honest, exchanges = LimitedModel(truth, len(failed) if is_cut else 10**6), []

    def ask(messages, schema):
        reply = honest(messages, schema)
        exchanges.append(([*(m["content"] for m in messages), compact(schema)], reply.text))
        return reply

    ending, prompt = "length" if is_cut else "stop", prompt_for(truth)
    outcome = mendgate.repair(model, failed, finish_reason=ending, prompt=prompt, ask=ask)
    assert outcome.value == model.model_validate(truth), outcome.detail
    return exchanges


def with_instructor(model, truth, failed):
    """Its default mode, which sends the schema as a tool. It does not re-ask after a cut-off."""
    if not failed.endswith("}"):
        return []
    with ModelServer() as server:
        server.says(*(called(model.__name__, text) for text in (failed, json.dumps(truth))))
        client = instructor.from_openai(OpenAI(base_url=server.url, api_key="none"))
        messages = [{"role": "user", "content": prompt_for(truth)}]
        client.create(model="small", messages=messages, response_model=model, max_retries=2)
    again = server.asked[1].body
    calls = [c["function"]["arguments"] for m in again["messages"] for c in m.get("tool_calls", ())]
    texts = [message.get("content") or "" for message in again["messages"]]
    return [([compact(again["tools"]), *texts, *calls], json.dumps(truth))]


def called(name, arguments):
    call = {"id": "1", "type": "function", "function": {"name": name, "arguments": arguments}}
    message = {"role": "assistant", "content": None, "tool_calls": [call]}
    body = {"choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}]}
    return Http(200, body, {"Content-Type": "application/json"})


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def counted(exchanges, tokenizer):
    """Requests; input in all, and with each shared prefix counted once; output."""
    sent = [tokenizer.tokenize("\n".join(texts)) for texts, _ in exchanges]
    shared = sum(
        max((sum(takewhile(bool, map(eq, tokens, earlier))) for earlier in sent[:n]), default=0)
        for n, tokens in enumerate(sent)
    )
    output = sum(len(tokenizer.tokenize(reply)) for _, reply in exchanges)
    return len(sent), sum(map(len, sent)), sum(map(len, sent)) - shared, output


def measure():
    tokenizer = Tokenizer.from_pretrained(TOKENIZER).compile()
    print("| Failure | Library | Requests | Input | Input, prefix once | Output |")
    print("|---|---|--:|--:|--:|--:|")
    for name, *failure in failures():
        for library, run in (("mendgate", with_mendgate), ("instructor", with_instructor)):
            if exchanges := run(*failure):
                figures = " | ".join(f"{n:,}" for n in counted(exchanges, tokenizer))
                print(f"| {name} | {library} | {figures} |")
