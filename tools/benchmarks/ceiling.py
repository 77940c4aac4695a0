"""The most that the client allows: consume, produce twice, and decide nothing."""

import os

from confluent_kafka import Consumer, Producer

client = {"bootstrap.servers": os.environ["MENDGATE_BOOTSTRAP"]}
prefix = os.environ["MENDGATE_TOPICS__PREFIX"]
group = {"group.id": os.environ["MENDGATE_GROUP"], "auto.offset.reset": "earliest"}
consumer = Consumer({**client, **group, "fetch.queue.backoff.ms": 10})
producer = Producer({**client, "compression.type": "lz4"})
consumer.subscribe([prefix + "repair"])
while True:
    for message in consumer.consume(1000, 0.05):
        for topic in ("repaired", "repair-audit"):
            producer.produce(prefix + topic, message.value(), message.key())
    producer.flush()
