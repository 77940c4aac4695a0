"""Read other libraries' responses and exceptions.

Those libraries are never imported. They are known by name and shape.
"""
