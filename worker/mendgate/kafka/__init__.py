"""Talking to Kafka: clients, topics, commits and the embedded broker."""
