"""What vouches for a value that an attempt supplied."""
