"""A local cache of the held records and the audit, and the questions that it answers."""
