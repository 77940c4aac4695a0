"""Records that trip other dead-letter systems, on real Kafka."""

import random
import time

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import NewTopic

from mendgate.records import topology
from mendgate.records.reading import MAX_RECORD_BYTES
from mendgate.worker import loop
from tests.support.raw import produce_with_header_name
from tests.support.records import BAD_ENUM, GOOD, NO_TOTAL, VALUE, call, encode, output

FOREIGN = [("trace", b"\xff\x00"), ("empty", None), ("tag", b"a"), ("tag", b"b")]
ONE_FOR_EACH_ROUTE = {
    "repaired": output(),
    "partial-salvage": output(BAD_ENUM, partial_allowed=True),
    "repair-retry": output(BAD_ENUM),
    "human-review": output(NO_TOTAL),
    "tool-fallback": call(alternatives=[{"tool": "other"}], attempts=3, idempotent=True),
    "dead-letter": output(schema_ref="nowhere"),
}


def noise(size):
    return random.Random(size).randbytes(size)


@pytest.mark.parametrize("delivery", ["exactly-once", "at-least-once"])
def test_unreadable_values_reach_dead_letter_intact_and_the_next_is_handled(stack, delivery):
    deep = b'{"output":' + b"[" * 5000 + b"]" * 5000 + b"}"
    values = [None, b"", b"\x00\xff\xfe", b"not json", b"null", b"[1]", b'{"a": "\xe9"}', deep]
    stack.apply(1).produce(*values, output())
    stack.drain("--delivery", delivery)

    dead = stack.read("dead-letter")
    assert [record.value for record in dead] == values
    assert {record.key for record in dead} == {None}
    reasons = [record.header("mendgate-reason") for record in dead]
    assert reasons == ["MALFORMED_RECORD"] * 7 + ["TOO_LARGE"]
    assert "not UTF-8" in dead[6].header("mendgate-detail")
    assert [record.json["value"] for record in stack.read("repaired")] == [VALUE]
    assert [r.json["source"]["offset"] for r in stack.read("repair-audit")] == list(range(9))
    assert stack.committed() == 9


def test_binary_keys_and_foreign_headers_are_kept_on_every_route(stack):
    stack.apply(1)
    delayed = call(status=429)
    stack.produce(*ONE_FOR_EACH_ROUTE.values(), delayed, b"junk", key=b"\x80\0", headers=FOREIGN)
    stack.drain(until=lambda: len(stack.read("repair-retry")) == 2)

    outcomes = stack.outcomes()
    expected = [*ONE_FOR_EACH_ROUTE, "repair-retry", "dead-letter"]
    assert sorted(record.topic for record in outcomes) == sorted(expected)
    for record in outcomes:
        assert record.key == b"\x80\0"
        assert [h for h in record.headers if not h[0].startswith("mendgate-")] == FOREIGN


def test_a_header_name_that_is_not_utf8_does_not_stop_the_partition(stack):
    stack.apply(1).produce(*[output()] * 200)  # Enough for Python to specialise the reading code.
    produce_with_header_name(stack.admin, stack.prefix + "repair", encode(output()), b"\xff")
    stack.produce(output())
    stack.run_until_idle(process=True)

    (dead,) = stack.read("dead-letter")
    assert dead.value == encode(output())
    assert "header's name is not UTF-8" in dead.header("mendgate-detail")
    assert len(stack.read("repaired")) == 201


def test_a_record_just_under_the_limit_of_our_own_topics_stays_whole(stack):
    junk = noise(MAX_RECORD_BYTES - 100)
    large = output(GOOD, meta=noise(2_000_000).hex())
    stack.apply(1).produce(junk, large, output())
    stack.drain()

    assert [record.value for record in stack.read("dead-letter")] == [junk]
    first, second = stack.read("repaired")
    assert first.json["failure"]["meta"] == large["meta"]
    assert second.json["value"] == VALUE


def test_a_record_just_under_the_limit_of_every_topic_is_recoverable_in_parts(stack):
    stack.apply(1)
    for topic in topology.TOPICS:
        stack.alter(topic.name, "max.message.bytes", 200_000)
    junk = noise(199_900)
    readable = encode(output(GOOD, meta=noise(99_750).hex()))
    stack.produce(junk)
    stack.produce(readable)
    stack.produce(output())
    stack.drain()

    dead = stack.read("dead-letter")
    assert [record.header("mendgate-part") for record in dead] == ["1/2", "2/2"] * 2
    assert [dead[0].value + dead[1].value, dead[2].value + dead[3].value] == [junk, readable]
    assert dead[2].header("mendgate-reason") == "TOO_LARGE"
    assert len(stack.read("repaired")) == 1
    assert len(stack.read("repair-audit")) == 3


def test_a_limit_lowered_under_a_running_worker_does_not_loop(stack):
    worker = stack.apply(1).worker().ready()
    stack.alter("repaired", "max.message.bytes", 20_000)
    large = encode(output(GOOD, meta=noise(30_000).hex()))
    stack.produce(large, output())

    assert len(stack.wait_for(2, "repair-audit")) == 2
    assert [record.value for record in stack.read("dead-letter")] == [large]
    assert len(stack.read("repaired")) == 1
    assert worker.metric('mendgate_aborts_total{role="gate"}') >= 1


def test_a_megabyte_of_error_text_is_cut_with_a_mark(stack):
    stack.apply(1).produce(call(error_message="é" * 500_000, status=403))
    stack.drain()

    (record,) = stack.read("human-review")
    kept = record.json["failure"]["error_message"]
    assert kept.endswith("é [cut from 1000000 bytes]")
    assert record.json["decision"]["preserved_context"]["error_chain"] == [kept]
    assert len(record.value) < 300_000
    assert sum(len(value) for _, value in record.headers) < 200


def test_odd_budget_headers_give_no_extra_budget(stack):
    stack.apply(1)
    budget, attempts = "mendgate-budget", "mendgate-attempts"
    for headers in (
        [(budget, "-1")],
        [(attempts, "-1")],
        [(budget, "")],
        [(attempts, None)],
        [(budget, b"\0\0\0\3")],
        [(budget, "9" * 30), (attempts, "10")],
        [(budget, "0"), (budget, "5")],
        [(attempts, "3"), (attempts, "0")],
    ):
        stack.produce(output(BAD_ENUM), headers=headers)
    stack.drain()

    outcomes = stack.outcomes()
    assert [r.header("mendgate-reason") for r in outcomes] == ["RETRY_BUDGET_EXHAUSTED"] * 8
    assert all(int(r.header(attempts)) >= int(r.header(budget)) for r in outcomes)


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_a_budget_of_300_stops_at_exactly_300_with_bounded_headers(stack):
    stack.apply(1).configure("[policy]\nbudget = 300\nmax_budget = 300\nbackoff = 0")
    stack.worker()
    stack.produce(call(status=429), headers=FOREIGN)
    producer = Producer({**stack.client, "linger.ms": 0})
    with stack.follow("repair-retry", "human-review") as messages:
        for calls, message in enumerate(messages):  # noqa: B007
            if message.topic == "human-review":
                break
            failure = message.json["failure"]
            failure.setdefault("history", []).append({"status": 429, "error_message": "x" * 2000})
            producer.produce(stack.prefix + "repair", encode(failure), headers=message.headers)
            producer.flush()

    assert calls == 300
    assert (message.json["attempts"], message.json["budget"]) == (300, 300)
    assert len(message.json["decision"]["preserved_context"]["error_chain"]) == 301
    assert len(message.headers) == len(FOREIGN) + 6
    assert len(message.value) < 300_000


def test_twelve_source_partitions_and_one_dead_letter_partition(stack):
    dead_letter = NewTopic(stack.prefix + "dead-letter", 1)
    stack.admin.create_topics([dead_letter])[dead_letter.topic].result()
    stack.apply(12)
    for partition in range(12):
        stack.produce(b"junk", key=b"%d" % partition, partition=partition)
    stack.drain()

    assert sorted(int(record.key) for record in stack.read("dead-letter")) == list(range(12))


def test_an_old_record_leaves_with_a_fresh_timestamp(stack):
    stack.apply(1).alter("repair", "retention.ms", -1)
    started = time.time()
    stack.produce(output(), b"junk", timestamp=int((started - 30 * 86_400) * 1000))
    stack.drain()

    records = stack.read("repaired", "dead-letter", "repair-audit")
    assert [record.timestamp > started - 1 for record in records] == [True] * 4


@pytest.mark.parametrize("delivery", ["exactly-once", "at-least-once"])
@pytest.mark.slow
def test_the_offset_stays_while_dead_letter_is_unwritable(stack, delivery, monkeypatch):
    monkeypatch.setattr(loop, "MAX_ABORTS", 3)  # The pauses between eight take seven seconds.
    stack.apply(1).alter("dead-letter", "cleanup.policy", "compact")  # It now refuses null keys.
    stack.produce(b"junk")

    failed = stack.drain("--delivery", delivery, status=1)
    assert f'topic "{stack.prefix}dead-letter"' in failed.stderr.splitlines()[-1]
    assert stack.committed() in (None, 0)

    stack.alter("dead-letter", "cleanup.policy", "delete")
    stack.drain("--delivery", delivery)
    assert [record.value for record in stack.read("dead-letter")] == [b"junk"]
    assert stack.committed() == 1


def test_a_topic_that_ends_in_markers_and_aborted_records_drains(stack):
    stack.apply(1)
    producer = Producer({**stack.client, "transactional.id": stack.prefix})
    producer.init_transactions()
    for name, end in (("kept", producer.commit_transaction), ("gone", producer.abort_transaction)):
        producer.begin_transaction()
        producer.produce(stack.prefix + "repair", encode(output(id=name)))
        producer.flush()
        end()
    stack.drain()

    assert [record.json["id"] for record in stack.outcomes()] == ["kept"]
