"""What a worker does with each topic's records. `base` has the contract with the poll loop."""
