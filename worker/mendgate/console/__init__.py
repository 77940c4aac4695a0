"""The operator's actions as server-rendered pages. `server.serve` starts it."""
