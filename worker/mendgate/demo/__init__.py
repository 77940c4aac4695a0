"""The whole flow on the embedded broker, with bundled failures."""
