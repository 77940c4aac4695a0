"""Quix Streams, exactly-once. An argument sets the seconds between commits: 5 is its default."""

import sys

from handler import BOOTSTRAP, GROUP, PREFIX, ROUTES, handle
from quixstreams import Application

app = Application(
    broker_address=BOOTSTRAP,
    consumer_group=GROUP,
    auto_offset_reset="earliest",
    processing_guarantee="exactly-once",
    auto_create_topics=False,
    producer_extra_config={"compression.type": "lz4"},
    loglevel="ERROR",
    commit_interval=float(sys.argv[1]) if sys.argv[1:] else 5,
)
raw = {"value_deserializer": "bytes", "value_serializer": "bytes"}
topics = {name: app.topic(PREFIX + name, **raw) for name in ("repair", "repair-audit", *ROUTES)}

handled = app.dataframe(topics["repair"]).apply(handle)
for route in ROUTES:
    chosen = handled.filter(lambda outcome, route=route: outcome[0] == route)
    chosen.apply(lambda outcome: outcome[1]).to_topic(topics[route])
handled.apply(lambda outcome: outcome[2]).to_topic(topics["repair-audit"])
app.run()
