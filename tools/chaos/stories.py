"""Seeded failures, each with the routes that it must take. They follow from the docs' rules."""

import json
import random
from dataclasses import dataclass

RETRY = "repair-retry"
DEFAULT_BUDGET = 3
_SCHEMA = {
    "type": "object",
    "properties": {
        "invoice_id": {"type": "string"},
        "currency": {"enum": ["EUR", "USD"]},
        "total": {"type": "integer"},
    },
    "required": ["invoice_id", "currency", "total"],
}


@dataclass(frozen=True, slots=True)
class Story:
    key: str
    record: bytes
    routes: tuple[str, ...]
    """The route of each decision, in order. A dead-letter that is not the last is redriven."""
    value: object = None
    """What must stand on `repaired`, if it ends there."""
    budget: int = DEFAULT_BUDGET


def stories(count, seed, longest_wait):
    chance = random.Random(seed)
    kinds = chance.choices(list(_MIX), list(_MIX.values()), k=count)
    return [kind(f"f{number}", chance, longest_wait) for number, kind in enumerate(kinds)]


def _invoice(key, chance):
    return {"invoice_id": key, "currency": "EUR", "total": chance.randrange(100_000)}


def _output(key, text, **fields):
    return json.dumps({"id": key, "output": text, "schema": _SCHEMA, **fields}).encode()


def _call(key, **fields):
    call = {"kind": "tool_call", "tool": "search", "arguments": {"query": key}, "idempotent": True}
    return json.dumps({"id": key, **call, "error_message": "busy", "status": 429} | fields).encode()


def _mended(key, chance, _):
    value = _invoice(key, chance)
    return Story(key, _output(key, f"```json\n{value}\n```"), ("repaired",), value)


def _salvaged(key, chance, _):
    text = json.dumps(_invoice(key, chance) | {"currency": "euros"})
    return Story(key, _output(key, text, partial_allowed=True), ("partial-salvage",))


def _incomplete(key, *_):
    return Story(key, _output(key, json.dumps({"invoice_id": key})), ("human-review",))


def _malformed(key, chance, _):
    return Story(key, b"\xff" + chance.randbytes(40), ("dead-letter",))


def _asked_again(key, chance, _):
    value = _invoice(key, chance)
    text = json.dumps(value | {"currency": "euros"})
    record = _output(key, text, prompt="Extract the invoice.", meta={"answer": value})
    return Story(key, record, (RETRY, "repaired"), value)


def _flaky(key, chance, longest_wait):
    tries, wait = chance.choice((1, 2)), chance.choice((0, 0, 0, longest_wait))
    record = _call(key, retry_after=wait, meta={"works_at": tries})
    return Story(key, record, (RETRY,) * tries + ("repaired",), {"found": key})


def _hopeless(key, chance, _):
    budget = chance.randrange(DEFAULT_BUDGET + 1)
    return Story(key, _call(key), (RETRY,) * budget + ("human-review",), budget=budget)


def _fallen_back(key, *_):
    record = _call(key, status=504, category="TIMEOUT", alternatives=[{"tool": "browse"}])
    return Story(key, record, ("tool-fallback",), budget=0)


def _redriven(key, *_):
    """Its history: an attempt that fails, the restart, an attempt that works."""
    record = _call(key, risk="LOW", meta={"works_at": 3})
    return Story(key, record, (RETRY, "dead-letter", RETRY, "repaired"), {"found": key}, budget=1)


_MIX = {
    _mended: 66,
    _salvaged: 3,
    _incomplete: 5,
    _malformed: 2,
    _asked_again: 12,
    _flaky: 5,
    _hopeless: 3,
    _fallen_back: 1,
    _redriven: 3,
}
