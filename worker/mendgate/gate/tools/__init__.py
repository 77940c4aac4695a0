"""The gate for tool calls."""
