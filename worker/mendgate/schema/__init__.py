"""Target schemas: compiling them, looking into them, and saying why a value fails."""

from mendgate.schema.compiled import Schema, SchemaSource, compile_schema, kept_with
from mendgate.schema.dialect import InvalidSchemaError

__all__ = ["InvalidSchemaError", "Schema", "SchemaSource", "compile_schema", "kept_with"]
