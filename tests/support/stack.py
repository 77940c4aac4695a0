"""One test's topics, workers and readers on real Kafka."""

from tools.harness.stack import Process, Stack
