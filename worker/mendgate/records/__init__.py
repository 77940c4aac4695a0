"""The records on the wire: failures, results, audit entries and their headers."""
