"""Say what is valid, what is wrong and what is safe to keep."""
