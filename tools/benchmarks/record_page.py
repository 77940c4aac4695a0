"""How long a held record with a 200-page source takes to open in Chromium."""

import json
import shutil
import time
from statistics import median

from playwright.sync_api import sync_playwright

from tools.harness.commands import eventually
from tools.harness.samples import output
from tools.harness.stack import Stack

PAGES, LINES, ROUNDS = 200, 50, 5
SCHEMA = {
    "type": "object",
    "properties": {"ref": {"type": "string"}, "total": {"type": "number"}},
    "required": ["ref", "total"],
}


def measure(bootstrap, folder):
    first = '{"ref": "A-7", "total": 3746.25}'
    cases = {
        "two readings": ('{"ref": "A-7"}', first, '{"total": 5359.50}'),
        "a changed value to search for": ('{"ref": [], "total": 5359.50}', first, first),
    }
    with Stack(bootstrap, folder) as stack, sync_playwright() as playwright:
        stack.apply(1)
        for text, reply, second in cases.values():
            attempt = {"model_response": reply, "second_response": second}
            stack.produce(output(text, attempt, schema=SCHEMA, prompt=_source()))
        worker = stack.worker()
        records = stack.wait_for(len(cases), "human-review")
        worker.stop()
        console = stack.console()
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for name, record in zip(cases, records, strict=True):
            address = f"{console.url}/human-review/0/{record.offset}"
            eventually(lambda address=address: page.goto(address).ok)
            seconds = median(_open(page, address) for _ in range(ROUNDS))
            size = len(json.dumps(record.json["failure"]["prompt"])) // 1000
            print(f"| Open {PAGES} pages ({size} kB), with {name} | {seconds * 1000:,.0f} ms |")


def _open(page, address):
    """Until the frame is drawn that has the first reading's place, on the last page."""
    page.goto("about:blank")
    started = time.perf_counter()
    page.goto(address)
    page.wait_for_selector("mark")
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    return time.perf_counter() - started


def _source():
    """Half of each page is prose, and half a table."""
    lines = ["Statement A-7"]
    for page in range(PAGES):
        numbers = range(page * LINES, page * LINES + LINES // 2)
        lines += [
            f"Clause {n}: the goods are delivered to the site that the buyer names."
            for n in numbers
        ]
        lines += [
            f"| Part {n} | pallet of fittings | {n % 9 + 1} | {n % 900 + 10}.40 |" for n in numbers
        ]
    text = "\n".join([*lines, "Charges this month 3,746.25", "Balance 5,359.50"])
    return [{"role": "user", "content": text}]
