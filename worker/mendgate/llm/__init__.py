"""Talking to an OpenAI-compatible model, through outages and within caps."""
