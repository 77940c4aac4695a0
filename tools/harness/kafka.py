"""Real Apache Kafka: the one that KAFKA_BOOTSTRAP names, or else a broker of our own."""

import os
from contextlib import contextmanager

from tools.broker.node import Node


@contextmanager
def real_kafka(folder, **options):
    if "KAFKA_BOOTSTRAP" in os.environ:
        yield os.environ["KAFKA_BOOTSTRAP"]
    else:
        with Node(folder / "kafka", **options) as node:
            yield node.bootstrap
