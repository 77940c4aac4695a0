"""What people do with held records. The commands and the console both work through `Queues`."""
