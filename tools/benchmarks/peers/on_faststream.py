"""FastStream in batches. It has no transactions, so this is at-least-once."""

import asyncio

from faststream import AckPolicy, FastStream
from faststream.confluent import KafkaBroker
from handler import BOOTSTRAP, GROUP, PREFIX, ROUTES, handle

broker = KafkaBroker(
    BOOTSTRAP, compression_type="lz4", linger_ms=5, logger=None, allow_auto_create_topics=False
)


@broker.subscriber(
    PREFIX + "repair",
    group_id=GROUP,
    auto_offset_reset="earliest",
    batch=True,
    max_records=1000,
    ack_policy=AckPolicy.ACK,
    decoder=lambda message: message.body,
)
async def on_batch(records):
    batches = {name: [] for name in (*ROUTES, "repair-audit")}
    for route, result, entry in map(handle, records):
        batches[route].append(result)
        batches["repair-audit"].append(entry)
    await asyncio.gather(
        *(broker.publish_batch(*values, topic=PREFIX + name) for name, values in batches.items())
    )


asyncio.run(FastStream(broker, logger=None).run())
