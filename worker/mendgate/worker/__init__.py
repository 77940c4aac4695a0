"""The running worker: one poll loop for each role, and what watches them."""
