"""Fuzz the mender with atheris: python -m tools.fuzz CORPUS_DIR -max_total_time=600"""

import json
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["mendgate.mending", "mendgate.schema"]):
    from mendgate.mending.syntax.notations import NOTATIONS
    from tools.fuzz.target import run
    from tools.fuzz.writers import WRITERS

    FRAMES = [token for notation in NOTATIONS for token in notation.before + notation.after]

# atheris cannot see into regular expressions, so it is told the words that they look for.
TOKENS = [
    *('"a":', '"b":', '"cD":', '"e":', '"name":"book"', '"arguments":', '"result":', '"function":'),
    *("```json\n", "\n```", "<think>", "</think>\n", "<tool_call>", "assistantfinal", "{{", "}}"),
    *("//", "/*", "*/", "# more\n", "...", "“", "”", "‘", "’", "，", "：", "｛", "｝", "\ufeff"),
    *("True", "None", "null", "1e999", "007", "1,050", '"42"', '"___"', "IN PROGRESS", '("a",)'),
    *("\\frac", "\\to", "C:\\new", "\\ud83d", "\\ude00", "\\u0041", '\\"', "\\\\", "\\'"),
    *("<parameter=b>", "</parameter>", "</function>", '<parameter name="e" string="false">', "|\n"),
    *("<arg_key>b</arg_key><arg_value>", "</arg_value>", '<|"|>', "book(", "a=", '"""', "\n- "),
    *("<|channel|>analysis<|message|>", "<|end|>", "<|channel>thought", "<channel|>", "&a ", "!!"),
    *("Here is", " in cents", "2027-01-02", "1.234,5", " = ", "AB-12", "%", "<error>", "[3]", ".5"),
    *('"role":"assistant"', '"content":', '"choices":', '"type":"text"', '"text":', '"parts":'),
    *("functools[", "<longcat_arg_key>b</longcat_arg_key><longcat_arg_value>", "five hundred"),
    *("$NAME", "《姓名》", "XXX", "YYYY-MM-DD", " 5 days", "+47 22 55 01 00", "a is Ann Lee"),
    *FRAMES,
]
ARGUMENTS = {"a": "AB-1", "b": 2, "c_d": "in_progress", "e": [1, {"a": "2027-01-02"}]}


def main():
    corpus = Path(sys.argv[1])
    corpus.mkdir(parents=True, exist_ok=True)
    files = (Path(__file__).parents[2] / "tests/mending").glob("mend*.jsonl")
    texts = [
        json.loads(line)["output"] for file in files for line in file.read_bytes().splitlines()
    ]
    texts += [write("book", ARGUMENTS) for write in WRITERS.values()]
    texts.append(json.dumps(ARGUMENTS) + "\nSo 1 + 1 = 2, for AB-1.")
    texts.append('{"total": 80, "name": "$HOME"}\nDelivery takes 5 days. It is not paid.')
    call = {"type": "tool_use", "name": "book", "input": ARGUMENTS}
    texts.append(json.dumps({"role": "assistant", "content": [{"text": "Here:"}, call]}))
    texts.append('Well <b>then</b>:\n{"b": 2, // in cents\n"c_d": "1" /* 3 */}\nin progress')
    for number, text in enumerate(texts):
        for choice in (0, 1):
            (corpus / f"case-{number}-{choice}").write_bytes(bytes([choice]) + text.encode())
    words = corpus / "tokens.dict"
    escaped = ("".join(f"\\x{byte:02x}" for byte in token.encode()) for token in TOKENS)
    words.write_text("".join(f'"{token}"\n' for token in escaped))
    options = [f"-dict={words}", "-max_len=400", "-timeout=10", f"-artifact_prefix={corpus}/"]
    atheris.Setup([*sys.argv, *options], run)
    atheris.Fuzz()


main()
