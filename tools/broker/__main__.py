"""`make broker`: run Apache Kafka on loopback until interrupted."""

import contextlib
import signal
import socket
import sys
import tempfile
from pathlib import Path

from tools.broker.jars import NoBrokerError
from tools.broker.node import Node

port = int(sys.argv[1]) if sys.argv[1:] else 9092
with socket.socket() as probe:
    if probe.connect_ex(("127.0.0.1", port)) == 0:
        sys.exit(f"Port {port} is in use. Choose another with: make broker PORT=9093")

signal.signal(signal.SIGTERM, signal.default_int_handler)
print("Starting Apache Kafka. The first run fetches its jars.", flush=True)
try:
    with (
        contextlib.suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory(prefix="mendgate-kafka-") as folder,
        Node(Path(folder), port) as node,
    ):
        print(f"Kafka is up on {node.bootstrap}. Ctrl-C stops it and deletes its data.", flush=True)
        sys.exit(node.process.wait())
except NoBrokerError as error:
    sys.exit(str(error))
