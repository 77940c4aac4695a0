"""The application's side: report a failure, and learn what became of it."""
