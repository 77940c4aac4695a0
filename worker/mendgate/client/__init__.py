"""The application's side: report a failure, and learn what became of it.

The libraries whose errors are read here are never imported. They are known by name and shape.
"""
