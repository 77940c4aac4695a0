"""Time and memory on hostile shapes, at two sizes: python -m tools.eval.scaling [CHARS]

The second size is four times the first, so linear growth shows as about 4.
"""

import gc
import sys
import time
import timeit
import tracemalloc

from mendgate.mending import mend
from mendgate.values.limits import TooLargeError

RECORD = {"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"]}
STRINGS = {"type": "array", "items": {"type": "string"}}
CODES = {"type": "array", "items": {"enum": [f"code_{n}" for n in range(2000)]}}
TREE = {"anyOf": [{"type": "array", "items": {"$ref": "#"}, "maxItems": n} for n in (10**6, 10**7)]}


def patterned(pattern):
    return {"properties": {"a": {"pattern": pattern}}}


# Each is a head, a piece that is repeated, a tail and a schema.
SHAPES = {
    "{a {a {a": ("", "{a ", "", RECORD),
    "open braces": ("x", "{", "", RECORD),
    "brace and comment": ("x ", "{#", "", RECORD),
    "brace and block comment": ("x ", "[/*", "", RECORD),
    "fences": ("", "```json\n", '{"a": "x"}', RECORD),
    "stray quotes": ('{"a": "', '" ', '"}', RECORD),
    "quotes and comments": ('{"a": "', '"/*', '"}', RECORD),
    "reasoning blocks": ("x", "<think></think>", '{"a": "x"}', RECORD),
    "closing tags": ("", "</think>", '{"a": "x"}', RECORD),
    "spaces after": ('{"a": "x"}', " \n", "x", RECORD),
    "spaces before": ("", " ", 'x {"a": "x"}', RECORD),
    "prose after": ('{"a": "x"} ', "replace should a1 ", "", RECORD),
    "backslashes": ('{"a": "', "\\d\\frac ", '"}', RECORD),
    "drive paths": ('{"a": "', "C:\\S ", '"}', RECORD),
    "comments": ('{"a": "x", ', "/* c */", "}", RECORD),
    "repeated keys": ("{", '"a": "x", ', "}", RECORD),
    "conversions": ("[", "1, ", "1]", STRINGS),
    "faults": ("[", "null, ", "1]", STRINGS),
    "bare words": ("[", "a, ", "1]", STRINGS),
    "inner quotes": ("[", '"a "b" c", ', "]", STRINGS),
    "deep and wide": (
        "[" * 60,
        "1, ",
        "null" + "]" * 60,
        {"items": {"$ref": "#"}, "type": ["array", "number"]},
    ),
    "nested unions": ("[" * 40, "[], ", "1" + "]" * 40, TREE),
    "nested quantifier": ('{"a": "', "a", '!"}', patterned("^(a+)+$")),
    "enum in the wrong case": ("[", '"CODE_1999", ', '"code_1"]', CODES),
    "tagged arguments": ("<function=f>", "<parameter=a>x</parameter>", "</function>", RECORD),
    "unclosed arguments": ("<tool_call>f", "<arg_key>a</arg_key><arg_value>", "", RECORD),
    "invoke openings": ("", '<invoke name="f', "", RECORD),
    "named arguments": ("f", '(a="""x', ")", RECORD),
    "many named arguments": ("fn(", 'a="x", ', ")", RECORD),
    "Gemma strings": ("<|tool_call>call:f{a:[", '<|"|>x<|"|>,', "]}", RECORD),
    "call tokens": ("", "to=f [TOOL_CALLS] <|tool_call_begin|>\nThought: Action", "", RECORD),
    "thought channels": ("x", "<|channel|>analysis<|message|><|end|>", '{"a": "x"}', RECORD),
    "YAML items": ("```yaml\n", "- x\n", "```", STRINGS),
    "YAML nesting": ("```yaml\na: ", "[", "\n```", RECORD),
    "content blocks": ("[", '{"type": "text", "text": "x"}, ', "{}]", RECORD),
    "tags around": ("", "<b>x <answer>", '{"a": "x"}', RECORD),
    "numbers after": ('{"a": "1"} ', "2 + 3,4 = A-5 2027-01-02 ", "1", RECORD),
    "markup in a string": ('{"a": "', "see <parameter=a> or C:\\tab ", '"}', RECORD),
    "look-ahead": ('{"a": "', "a", '"}', patterned("(?=.*x)a")),
}


def attempt(text, schema):
    try:
        return "mended" if mend(text, schema).ok else "refused"
    except TooLargeError:
        return "too large"


def measure(text, schema):
    rounds = timeit.repeat(
        lambda: attempt(text, schema), setup=gc.enable, timer=time.process_time, number=1
    )
    tracemalloc.start()
    outcome = attempt(text, schema)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return outcome, min(rounds), peak


def main(chars):
    print(f"| Shape | Outcome | ms at {chars:,} | Growth | Peak MB | Growth |")
    print("|---|---|--:|--:|--:|--:|")
    for name, (head, piece, tail, schema) in SHAPES.items():
        attempt(head + piece + tail, schema)
        small, large = (head + piece * (size // len(piece)) + tail for size in (chars // 4, chars))
        _, small_seconds, small_peak = measure(small, schema)
        outcome, seconds, peak = measure(large, schema)
        timing = f"{seconds * 1000:.0f} | {seconds / small_seconds:.1f}"
        print(
            f"| {name} | {outcome} | {timing} | {peak / 1e6:.1f} | {peak / small_peak:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200_000)
