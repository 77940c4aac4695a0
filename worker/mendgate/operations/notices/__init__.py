"""Tell people that a record waits for them."""
