"""The time of one `mendgate.repair` that needs no attempt, once warm."""

import asyncio
import statistics
import time
from decimal import Decimal
from typing import Literal

from pydantic import BaseModel

import mendgate
from tools.harness.samples import GOOD, PROMPT

CALLS = 2000
TEXTS = {
    "Valid": GOOD,
    "Mended": f"Here it is:\n```json\n{GOOD[:-1].replace('EUR', 'eur')},}}\n```",
}
MESSAGES = [{"role": "user", "content": PROMPT}]


class Invoice(BaseModel):
    invoice_id: str
    currency: Literal["EUR", "USD"]
    total: Decimal


async def median(text, *, awaited):
    times = []
    for _ in range(CALLS):
        started = time.perf_counter()
        if awaited:
            outcome = await mendgate.arepair(Invoice, text, prompt=MESSAGES)
        else:
            outcome = mendgate.repair(Invoice, text, prompt=MESSAGES)
        times.append(time.perf_counter() - started)
        assert outcome.status == "repaired", outcome
    return statistics.median(times)


def measure():
    print("| Output | `repair`, ms | `arepair`, ms |\n|---|--:|--:|")
    for name, text in TEXTS.items():
        plain, awaited = (asyncio.run(median(text, awaited=a)) * 1000 for a in (False, True))
        print(f"| {name} | {plain:.2f} | {awaited:.2f} |")
