"""Seeded property tests over any value, any mix of harmless faults, and any text."""

import json
import random
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mendgate.mending import Gap, mend
from mendgate.values.exact import dumps, same
from mendgate.values.paths import leaves, value_at
from tests.mending.schemas import record
from tools.fuzz import target
from tools.fuzz.promises import alike, checked, the_long_way
from tools.fuzz.writers import WRITERS

seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)

SHARP = [
    *"\"'{}[],:\\/#\n\t “”，",
    "```",
    "</think>",
    "//",
    "True",
    "\\frac",
    "C:\\new",
    "é😀",
    "1",
    "x",
]
texts = st.lists(st.sampled_from(SHARP), max_size=5).map("".join) | st.text(max_size=8)
numbers = st.integers() | st.builds(
    lambda n, e: Decimal(n).scaleb(-e), st.integers(), st.integers(1, 6)
)
keys = st.sampled_from(["id", "unit_price", "due_date", "lines", "note", "größe"])
values = st.recursive(
    st.none() | st.booleans() | numbers | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=8,
)
documents = st.dictionaries(keys, values, min_size=1, max_size=4)
documents = documents.filter(lambda value: mend(value, True).ok)  # Random text may be damaged.
WRAPPINGS = [
    *("%s", "```json\n%s\n```", "Here it is:\n%s\nHope that helps.", "\ufeff%s"),
    *('<think>{"id": 0}</think>%s', "Hmm.\n</think>\n```\n%s\n```", "<tool_call>%s</tool_call>"),
    '{"result": %s}',
]


def schema_of(value):
    if isinstance(value, dict):
        return record(**{key: schema_of(item) for key, item in value.items()})
    if isinstance(value, list):
        return {"type": "array", "prefixItems": [*map(schema_of, value), False]}
    names = {str: "string", bool: "boolean", type(None): "null"}
    return {"type": names.get(type(value), "number")}


def quoted(text, rng):
    # A tab before "heta" would read as LaTeX, so control characters are raw or spelt as numbers.
    quote = rng.choice('""\'')
    body = text.replace("\\", "\\\\").replace(quote, "\\" + quote)
    if rng.random() < 0.5:
        body = "".join(f"\\u{ord(c):04x}" if c < " " else c for c in body)
    return quote + body + quote


def sloppy(value, rng):
    """The value, written with faults that each have one reading."""
    if isinstance(value, str):
        return quoted(value, rng)
    if isinstance(value, dict):
        members = []
        for key, item in value.items():
            styled = rng.choice([key, key, key.title().replace("_", "")])
            name = rng.choice([styled, f'"{styled}"', f"'{styled}'", f"“{styled}”"])
            members.append(name + rng.choice([": ", ":", "：", " : "]) + sloppy(item, rng))
        return (
            "{" + joined(members, [", ", ",\n", "\n", "， ", ", // ok\n", ", /* ok */"], rng) + "}"
        )
    if isinstance(value, list):
        return (
            "[" + joined([sloppy(item, rng) for item in value], [", ", "，", ",\u200b"], rng) + "]"
        )
    plain = dumps(value).decode()
    if isinstance(value, bool) or value is None:
        return rng.choice([plain, str(value), plain if value is None else f'"{plain}"'])
    return rng.choice([plain, f'"{plain}"']) if isinstance(value, int) else plain


def joined(members, separators, rng):
    text = "".join(member + rng.choice(separators) for member in members[:-1])
    return text + members[-1] + rng.choice(["", ","]) if members else ""


@seeded
@given(documents, st.randoms(use_true_random=False), st.sampled_from(WRAPPINGS))
def test_any_value_with_harmless_faults_mends_back_to_itself(value, rng, wrapping):
    result = checked(wrapping % sloppy(value, rng), schema_of(value))
    assert same(result.value, value)
    assert result.confidence >= 0.9


@settings(seeded, max_examples=60)
@given(documents, st.randoms(use_true_random=False), st.sampled_from(WRAPPINGS), st.booleans())
def test_no_prefix_gives_another_value_or_a_field_that_differs(value, rng, wrapping, tidy):
    text = wrapping % (dumps(value).decode() if tidy else sloppy(value, rng))
    schema = schema_of(value) | {"required": []}
    start = text.find("</think>") + 1
    for length in range(start, len(text)):
        result = checked(text[:length], schema)
        if result.ok:
            assert same(result.value, value)
        for key, field in result.salvage.items():
            assert same(field, value[key])
        if isinstance(result.draft, dict):
            faulty = {fault.path for fault in result.errors if fault.kind.value != "cut_off"}
            for path, leaf in leaves(result.draft):
                trusted = not any(path[:n] in faulty for n in range(len(path) + 1))
                if trusted and not isinstance(leaf, Gap | dict | list):
                    assert same(leaf, value_at(value, path))


@seeded
@given(documents, st.sampled_from(WRAPPINGS), st.booleans())
def test_the_fast_paths_agree_with_the_stages(value, wrapping, ascii_only):
    text = wrapping % (json.dumps(value, default=float) if ascii_only else dumps(value).decode())
    assert alike(checked(text, schema_of(value)), the_long_way(text, schema_of(value)))


@settings(seeded, max_examples=500)
@given(st.integers(0, 17), st.lists(st.sampled_from([*SHARP, '"a":', '"e":', '{"a": "x"}'])))
def test_no_text_raises_or_breaks_a_promise(choice, pieces):
    target.run(bytes([choice]) + "".join(pieces).encode())


CALL = {"id": "a, b)", "qty": 120, "due": "2027-01-02", "free": False, "lines": [{"n": 10}, "x"]}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
@settings(seeded, max_examples=15)
@given(arguments=documents)
def test_any_call_in_any_notation_is_read_back_or_refused(write, arguments):
    result = checked(write("book", arguments), schema_of(arguments), name="book")
    assert same(result.value if result.ok else arguments, arguments)
    assert all(same(field, arguments[key]) for key, field in result.salvage.items())


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_no_prefix_of_a_call_gives_another_value(write):
    text, schema = write("book", CALL), schema_of(CALL) | {"required": []}
    assert checked(text, schema, name="book").value == CALL
    for length in range(len(text)):
        result = checked(text[:length], schema, name="book")
        assert not result.ok or same(result.value, CALL), text[:length]
        assert all(same(field, CALL[key]) for key, field in result.salvage.items())


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_no_damage_to_a_call_raises_or_breaks_a_promise(write):
    text, rng = write("book", {"a": "x", "b": 2, "e": [1, {"a": "y"}]}), random.Random(1)
    for _ in range(60):
        start, end = sorted(rng.choices(range(len(text)), k=2))
        piece = rng.choice([*SHARP, "", text[start:end] * 2])
        target.run(bytes([rng.randrange(18)]) + (text[:start] + piece + text[end:]).encode())


def test_a_message_stays_short_where_its_values_are_all_escapes():
    text = '{"a": "%s", "a": "%s"}' % ("\\u0000" * 80, "\\u0001" * 80)  # noqa: UP031
    (fault,) = checked(text, True).errors
    assert fault.message.startswith("is written twice") and len(fault.message) < 400
