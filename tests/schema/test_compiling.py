"""Compiling schemas: drafts, references, limits and the cache."""

import socket
from contextlib import nullcontext
from decimal import Decimal

import pytest

from mendgate.schema import InvalidSchemaError, compile_schema
from mendgate.values import limits
from mendgate.values.exact import loads

DRAFT_4 = {"$schema": "http://json-schema.org/draft-04/schema#"}
DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"minimum": 0, "exclusiveMinimum": True}, 1, 0),
        ({**DRAFT_7, "maximum": 5, "exclusiveMaximum": False}, 5, 6),
        ({**DRAFT_4, "minimum": 0, "exclusiveMinimum": True}, 1, 0),
        ({**DRAFT_4, "exclusiveMinimum": 0}, 1, 0),
        ({**DRAFT_4, "const": 1}, 1, 2),
        ({"items": [{"type": "string"}], "additionalItems": False}, ["a"], ["a", "b"]),
        ({**DRAFT_7, "prefixItems": [{"type": "string"}]}, ["a", 1], [1]),
        ({"properties": {"a": {"required": True}}}, {"a": 1}, {}),
        ({"const": {"exclusiveMinimum": False}}, {"exclusiveMinimum": False}, {}),
        ({"format": "date"}, "2027-02-28", "2027-02-30"),
        ({"multipleOf": 0.01}, Decimal("19.99"), Decimal("19.999")),
        ({"maximum": Decimal("0.1")}, 0.1, Decimal("0.10000000000000000001")),
        ({"pattern": "^(?!0)\\d+$"}, "10", "01"),
        ({"pattern": "^(a+)+$"}, "a", "a" * 50_000 + "b"),
        (True, 1, Decimal("1e9999999")),
        (True, "a", "\ud800"),
    ],
    ids=lambda argument: ascii(argument)[:40],
)
def test_what_a_schema_means(schema, good, bad):
    compiled = compile_schema(schema)
    assert compiled.errors(good) == []
    assert len(compiled.errors(bad)) == 1


@pytest.mark.parametrize(
    "schema",
    [
        {"items": {"$ref": "#/$defs/a~1b%20c"}, "$defs": {"a/b c": {"type": "string"}}},
        {"items": {"$ref": "#/components/s"}, "components": {"s": {"type": "string"}}},
        {"items": {"$ref": "#s"}, "$defs": {"s": {"$anchor": "s", "type": "string"}}},
        {
            "$id": "https://shop.example/order",
            "items": {"$ref": "line"},
            "$defs": {
                "l": {"$id": "line", "$ref": "#/$defs/s", "$defs": {"s": {"type": "string"}}}
            },
        },
        {
            "$id": "urn:shop:order",
            "items": {"$ref": "#/$defs/s"},
            "$defs": {"s": {"type": "string"}},
        },
        {"$id": "order", "items": {"$ref": "#/$defs/s"}, "$defs": {"s": {"type": "string"}}},
        {**DRAFT_7, "$ref": "#/definitions/l", "definitions": {"l": {"items": {"type": "string"}}}},
        {**DRAFT_4, "items": {"$ref": "#/definitions/s"}, "definitions": {"s": {"type": "string"}}},
    ],
)
def test_references_are_followed(schema):
    compiled = compile_schema(schema)
    assert [fault.path for fault in compiled.errors(["a", 1])] == [(1,)]
    assert [branch["type"] for branch in compiled.branches_at((0,))] == ["string"]


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"type": "strnig"}, "strnig"),
        ({"properties": {"a": {"minimum": "1"}}}, "/properties/a/minimum"),
        ({"properties": 3}, "properties"),
        ({"pattern": "("}, "regex"),
        ({"exclusiveMinimum": True}, "exclusiveMinimum"),
        ({"$ref": "#/$defs/none"}, "points to no schema"),
        ({"$ref": "#"}, "leads back to itself"),
        ({"anyOf": [{"$ref": "#/$defs/a"}], "$defs": {"a": {"$ref": "#"}}}, "leads back to itself"),
        ({"$ref": "#/x", "x": {"required": 3}}, "3"),
        ({"enum": [object()]}, "not JSON"),
        ("object", "not str"),
    ],
)
def test_an_unusable_schema_names_its_cause(schema, cause):
    with pytest.raises(InvalidSchemaError, match=cause):
        compile_schema(schema)


@pytest.mark.parametrize("keyword", ["$ref", "$schema", "$dynamicRef"])
def test_nothing_is_fetched(keyword, tmp_path):
    file = tmp_path / "schema.json"
    file.write_text("{}")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        for address in (file.as_uri(), f"http://127.0.0.1:{server.getsockname()[1]}/schema"):
            with pytest.raises(InvalidSchemaError):
                compile_schema({keyword: address})
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("depth", [limits.MAX_SCHEMA_DEPTH + 1, 220, 300, 5000])
def test_a_deep_schema_is_too_large(depth):
    schema = {}
    for _ in range(depth):
        schema = {"items": schema}
    with pytest.raises(limits.TooLargeError):
        compile_schema(schema)


@pytest.mark.parametrize(
    "schema",
    [{"description": "x" * limits.MAX_SCHEMA_BYTES}, {"multipleOf": Decimal("1e-999999")}],
    ids=["size", "number"],
)
def test_a_big_schema_is_too_large(schema):
    with pytest.raises(limits.TooLargeError):
        compile_schema(schema)


def test_giving_up_on_a_slow_pattern_is_not_a_failed_match():
    schema = compile_schema({"not": {"pattern": "(?=.*x)a"}})
    with pytest.raises(limits.TooLargeError):
        schema.errors("a" * 100_000 + "x")
    assert schema.errors("a") == []


def test_the_cache_is_keyed_on_content():
    source = {"type": "integer", "minimum": 0, "exclusiveMinimum": True}
    first = compile_schema(source)
    assert compile_schema(dict(source)) is first
    assert first.document == source
    assert compile_schema(dict(reversed(source.items()))).digest == first.digest
    source["minimum"] = 1
    assert compile_schema(source).digest != first.digest


@pytest.mark.parametrize(
    ("pattern", "limited"),
    [
        ("(.{0,100}a){50}b", True),
        ("(((a{11})b){10}){10}", True),
        ("^.{0,5000}$", False),
        ("^(a{1,3}b){3}a{2000}", False),
        (r"[(]a{100}\){50}", False),
    ],
)
def test_a_pattern_that_nests_long_repeats_takes_only_short_strings(pattern, limited):
    schema = compile_schema({"pattern": pattern})
    schema.errors("a" * 20)
    with pytest.raises(limits.TooLargeError) if limited else nullcontext():
        schema.errors("a" * 10_000)


@pytest.mark.parametrize(
    ("text", "unique"),
    [
        ('[1, true, "1", null, 0, false, [1], {"1": 1}]', True),
        ("[0.10000000000000000001, 0.10000000000000000002]", True),
        (str([10**25 + n for n in range(30_000)]), True),
        (f"[{10**25}, 1e25]", False),
        ("[0, -0.0]", False),
        ('[{"a": 1, "b": [2]}, {"b": [2.0], "a": 1}]', False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_unique_items_are_compared_by_their_exact_value(text, unique):
    value = loads(text.encode())
    assert (compile_schema({"uniqueItems": True}).errors(value) == []) is unique
    assert compile_schema({"uniqueItems": False}).errors(value) == []
