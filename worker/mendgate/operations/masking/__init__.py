"""What people may see of a record whose policy names fields to mask."""
