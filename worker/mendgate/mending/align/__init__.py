"""Bring the tree into line with the schema."""
