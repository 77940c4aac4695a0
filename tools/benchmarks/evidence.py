"""Processor time to decide an attempt that supplies many values from a long prompt."""

import random
import time
from datetime import date, timedelta
from decimal import Decimal

from mendgate.catalogue.folder import FolderCatalogue
from mendgate.gate.decide import decide
from mendgate.gate.policy import Policy
from mendgate.records.envelope import Incoming
from mendgate.values.exact import dumps

CHARS_A_PAGE = 3000
KINDS = [{"type": "number"}, {"type": "string", "format": "date"}, {"type": "string"}]
FILLER = "The parties agree that the goods listed in this schedule shall be delivered in good order"


def failure(pages, values, *, as_list):
    """No output, then an answer whose values are spread over the pages, read twice."""
    rng, words = random.Random(0), FILLER.split()
    lines, answer = [], {}
    for n in range(values):
        amount, day = Decimal(100_000 + 37 * n) / 100, date(2027, 1, 1) + timedelta(n)
        value, written = [
            (amount, f"${amount:,.2f}"),
            (day.isoformat(), f"{day:%d %B %Y}"),
            (f"Replacement part KV-{n}", f"REPLACEMENT PART KV-{n}"),
        ][n % 3]
        answer[f"clause_{n}"] = value
        text = ""
        while len(text) < pages * CHARS_A_PAGE / values:
            text += f"{' '.join(rng.sample(words, 12))} within {rng.randrange(900)} days.\n"
        lines.append(f"{text}Clause {n}: {written}")
    fields = {name: KINDS[n % 3] for n, name in enumerate(answer)}
    schema = {"type": "array"} if as_list else {"type": "object", "properties": fields}
    text = dumps(list(answer.values()) if as_list else answer).decode()
    history = [{"model_response": text, "second_response": text}]
    return {"output": "", "schema": schema, "prompt": "\n".join(lines), "history": history}


def seconds(record):
    started = time.process_time()
    result = decide(record, policy=Policy(), catalogue=FolderCatalogue(None), now=0).result
    assert result["route"] == "repaired", result["decision"]
    return time.process_time() - started


def measure():
    print("| Pages | Values | As fields, s | As a list, s |\n|--:|--:|--:|--:|")
    for pages, values in ((1, 500), (50, 500), (200, 500), (800, 500)):
        records = (Incoming(dumps(failure(pages, values, as_list=kind))) for kind in (False, True))
        best = [f"{min(seconds(record) for _ in range(3)):.2f}" for record in records]
        print(f"| {pages} | {values} | {' | '.join(best)} |")
