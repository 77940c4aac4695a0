"""Send the failures, and watch how many have ended. This sets the pace, and proves nothing."""

from confluent_kafka import Producer

from tools.chaos.ledger import Reader
from tools.chaos.stories import DEFAULT_BUDGET


class Feed:
    def __init__(self, bootstrap, stories):
        self.sent, self._stories, self._refused = 0, stories, []
        self._open = set()
        """The key of each failure that is on its way, with the topic where it is to end."""
        self._reader = Reader(bootstrap, {story.routes[-1] for story in stories})
        self._producer = Producer(
            {
                "bootstrap.servers": bootstrap,
                "enable.idempotence": True,
                "partitioner": "murmur2_random",
                "linger.ms": 100,
                "log_level": 0,
                "delivery.report.only.error": True,
                "on_delivery": lambda error, _: self._refused.append(error),
            }
        )

    @property
    def on_their_way(self):
        return len(self._open)

    def send_up_to(self, count):
        for story in self._stories[self.sent : count]:
            budget = (
                {} if story.budget == DEFAULT_BUDGET else {"mendgate-budget": str(story.budget)}
            )
            self._producer.produce("repair", story.record, story.key, headers=budget)
            self._open.add((story.key, story.routes[-1]))
            self.sent += 1

    def watch(self):
        """Takes a twentieth of a second."""
        self._producer.poll(0)
        assert not self._refused, f"Kafka did not take a failure: {self._refused[0]}"
        self._open -= {(key.decode(), topic) for topic, _, _, key, _ in self._reader.poll()}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._producer.purge()
        self._reader.close()
