"""Target schemas: compiling them, looking into them, and saying why a value fails."""

from mendgate.schema.compiled import Schema, SchemaSource, compile_parameters, compile_schema
from mendgate.schema.dialect import InvalidSchemaError
from mendgate.schema.places import kept_with

__all__ = [
    "InvalidSchemaError",
    "Schema",
    "SchemaSource",
    "compile_parameters",
    "compile_schema",
    "kept_with",
]
