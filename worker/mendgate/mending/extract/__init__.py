"""Find the one answer in a text."""
