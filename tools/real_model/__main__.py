"""`make test-model`: repair failures with a real model, served by llama.cpp on loopback.

It fails if the protocol does, or a promise: a value that moved, or a budget overrun. Each accepted
value is printed beside what it replaced, and is marked right or wrong if its failure has the true
answer as `meta.truth`.
"""

import argparse
import os
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import httpx

from mendgate.gate.evidence.tokens import same_words
from mendgate.values.exact import same
from mendgate.values.paths import ABSENT, leaves, value_at
from mendgate.values.text import quote
from tools.broker.jars import CACHE
from tools.broker.node import free_port
from tools.harness.commands import eventually, json_lines, mendgate
from tools.harness.samples import BAD_ENUM, GOOD, NO_TOTAL, PROMPT, encode, output
from tools.real_model.weights import smollm

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
OWN = [output(text, prompt=PROMPT) for text in (BAD_ENUM, NO_TOTAL, GOOD[:-3], "I cannot say.")]


def llama_server():
    prefix = CACHE / "llama"
    if found := shutil.which("llama-server") or shutil.which("llama-server", path=prefix / "bin"):
        return found
    if not shutil.which("micromamba"):
        sys.exit("Put llama.cpp's llama-server on PATH, or install micromamba to have it fetched.")
    subprocess.run(
        ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "llama.cpp"], check=True
    )
    return prefix / "bin" / "llama-server"


@contextmanager
def serving(weights):
    port = free_port()
    command = [llama_server(), "-m", weights, "--host", "127.0.0.1", "--port", str(port)]
    command += ["-c", "4096", "-np", "1", "-t", os.environ.get("THREADS", "2")]
    with (
        (CACHE / "llama.log").open("wb") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as server,
    ):
        try:
            eventually(lambda: server.poll() is not None or is_up(port))
            assert server.poll() is None, f"llama-server stopped: see {log.name}"
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def is_up(port):
    try:
        return httpx.get(f"http://127.0.0.1:{port}/health").is_success
    except httpx.TransportError:
        return False


def check(lines, env=None):
    return json_lines(
        mendgate("check", "-", "--json", stdin=b"\n".join(lines), env=env, timeout=7200)
    )


def mark(result, field):
    """Letter case, spacing and punctuation in a text do not count."""
    truth = value_at(result["failure"], ("meta", "truth"))
    if truth is ABSENT or field not in result:
        return ""
    pairs = [(true, value_at(result[field], path)) for path, true in leaves(truth)]
    right = all(same(a, b) or (type(a) is type(b) is str and same_words(a, b)) for a, b in pairs)
    return f"({field} {'right' if right else 'wrong'})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="failures, as JSON Lines")
    parser.add_argument("--count", type=int, default=30, help="how many repairs to take, evenly")
    parser.add_argument("--longest", type=int, default=3000, help="bytes in a failure, at most")
    parser.add_argument("--model", default=MODEL, help="a SmolLM2 model on Hugging Face")
    parser.add_argument("--gguf", help="weights to use in its place")
    options = parser.parse_args()

    lines = [line for file in options.files for line in file.read_bytes().splitlines()]
    lines = [x for x in lines or map(encode, OWN) if x.strip() and len(x) <= options.longest]
    due = [(x, r) for x, r in zip(lines, check(lines), strict=True) if r["route"] == "repair-retry"]
    due = due[:: max(len(due) // options.count, 1)][: options.count]
    with serving(options.gguf or smollm(options.model)) as url:
        env = {
            "MENDGATE_MODEL_URL": url,
            "MENDGATE_MODEL": "local",
            "MENDGATE_MODEL_BODY": '{"max_tokens": 160, "temperature": 0}',
            "MENDGATE_MODEL_TIMEOUT": "600",
            "MENDGATE_CONCURRENCY": "1",
        }
        results = check([line for line, _ in due], env)

    for (_, first), last in zip(due, results, strict=True):
        assert 1 <= len(last["failure"]["history"]) <= last["budget"], last["id"]
        if last["route"] == "repaired":
            kept = first.get("salvage", {})
            assert all(same(last["value"][name], kept[name]) for name in kept), last["id"]
            print(
                f"{last['id']}, confidence {last['decision']['confidence']} {mark(last, 'value')}"
            )
            print(f"  was: {quote(last['failure']['output'], 1000)}")
            print(f"  now: {quote(last['value'], 1000)}")
    for (route, reason), count in Counter(
        (r["route"], f"{r['decision']['reason_code']} {mark(r, 'value') or mark(r, 'proposal')}")
        for r in results
    ).most_common():
        print(f"{count:4} {route} {reason}")
    attempts = [attempt for result in results for attempt in result["failure"]["history"]]
    answered = sum(a.get("usage", {}).get("completion_tokens", 0) > 0 for a in attempts)
    print(f"{len(results)} failures, {len(attempts)} attempts, {answered} answered by the model")
    assert answered


main()
