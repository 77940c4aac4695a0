"""The schema that is sent for a few fields refers to nothing outside itself."""

import pytest

from mendgate.repairers.request import reply_schema
from mendgate.schema import compile_schema

NUMBER = {"type": "number"}
NODE = {"type": "object", "properties": {"v": {"$ref": "#/$defs/n"}, "in": {"$ref": "#"}}}


@pytest.mark.parametrize(
    ("field", "more"),
    [
        ({"$ref": "#/$defs/a"}, {"$defs": {"a": {"$ref": "#/$defs/b"}, "b": NUMBER}}),
        ({"$ref": "#/definitions/a"}, {"definitions": {"a": NUMBER}}),
        ({"$ref": "#/properties/net"}, {}),
        ({"$ref": "#/$defs/a"}, {"$defs": {"a": {"$ref": "#/properties/net"}}}),
        ({"$ref": "#/components/a~1b"}, {"components": {"a/b": NUMBER}}),
        ({"$ref": "#/properties/tax/$defs/a", "$defs": {"a": NUMBER}}, {}),
        ({"$ref": "#money"}, {"$defs": {"a": {"$anchor": "money", **NUMBER}}}),
        ({"$ref": "urn:bill#/$defs/a"}, {"$id": "urn:bill", "$defs": {"a": NUMBER}}),
    ],
)
def test_each_kind_of_reference(field, more):
    schema = compile_schema({"properties": {"net": NUMBER, "tax": field}, **more})
    sent = reply_schema(schema, [("tax",)])
    assert [*sent["properties"]] == ["tax"]
    assert [bool(compile_schema(sent).errors({"tax": v})) for v in (1, "x")] == [False, True]


def test_a_reference_to_the_root_still_means_the_whole_schema():
    sent = reply_schema(compile_schema({**NODE, "$defs": {"n": NUMBER, "unused": {}}}), [("in",)])
    assert set(sent["$defs"]) == {"root", "n"}
    assert [bool(compile_schema(sent).errors({"in": {"v": v}})) for v in (1, "x")] == [False, True]
