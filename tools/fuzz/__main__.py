"""Fuzz the mender with atheris: python -m tools.fuzz CORPUS_DIR -max_total_time=600"""

import json
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["mendgate.mending", "mendgate.schema"]):
    from tools.fuzz.target import run

# atheris cannot see into regular expressions, so it is told the words that they look for.
TOKENS = [
    *('"a":', '"b":', '"cD":', '"e":', '"name":"book"', '"arguments":', '"result":', '"function":'),
    *("```json\n", "\n```", "<think>", "</think>\n", "<tool_call>", "assistantfinal", "{{", "}}"),
    *("//", "/*", "*/", "# more\n", "...", "“", "”", "‘", "’", "，", "：", "｛", "｝", "\ufeff"),
    *("True", "None", "null", "1e999", "007", "1,050", '"42"', '"___"', "IN PROGRESS", '("a",)'),
    *("\\frac", "\\to", "C:\\new", "\\ud83d", "\\ude00", "\\u0041", '\\"', "\\\\", "\\'"),
]


def main():
    corpus = Path(sys.argv[1])
    corpus.mkdir(parents=True, exist_ok=True)
    cases = (Path(__file__).parents[2] / "tests/mending/mend.jsonl").read_bytes().splitlines()
    for number, line in enumerate(cases):
        (corpus / f"case-{number}").write_bytes(b"\0" + json.loads(line)["output"].encode())
    words = corpus / "tokens.dict"
    escaped = ("".join(f"\\x{byte:02x}" for byte in token.encode()) for token in TOKENS)
    words.write_text("".join(f'"{token}"\n' for token in escaped))
    options = [f"-dict={words}", "-max_len=300", "-timeout=10", f"-artifact_prefix={corpus}/"]
    atheris.Setup([*sys.argv, *options], run)
    atheris.Fuzz()


main()
