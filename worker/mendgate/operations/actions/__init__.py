"""What a person can do with a held record."""
