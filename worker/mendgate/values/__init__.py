"""JSON values and places within them. Everything else builds on this package."""
