"""Mend failed LLM outputs and tool calls without inventing anything."""

__version__ = "0.1.0"
