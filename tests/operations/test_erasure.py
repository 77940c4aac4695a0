"""`mendgate erase`, through the commands on real Kafka."""

import threading
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import NewTopic

from mendgate import Client, MendgateError
from mendgate.kafka.claim_index import ClaimIndex
from mendgate.operations import erasing
from mendgate.operations.actions.request import ActionRequest
from mendgate.operations.queues import Queues
from mendgate.values.times import read_time
from tests.operations.interrupting import kill_before_commit
from tests.operations.samples import DRIFTED, INCOMPLETE, TIMED_OUT, UNKNOWN, hold, named
from tests.support.commands import eventually, json_lines
from tests.support.loopback import serving
from tests.support.records import BAD_ENUM, GOOD, INVOICE, MENDABLE, PROMPT, call, exact, output
from tools.chaos import payer
from tools.harness.gateway import Gateway

KEY = "8501019876"
"""A national id, which is also the Kafka key. Their texts have it, and their name."""
NAME = "zabriskie"
QUEUES = ("human-review", "dead-letter")
DAY = 86_400
slow = pytest.mark.slow


def theirs(failure, *ids):
    return named({**failure, "meta": {"who": f"{NAME} {KEY}"}}, *ids)


def erase(stack, *flags):
    (report,) = json_lines(stack.command("erase", *flags, "--json", "--by", "dpo"))
    return report


def counts(report):
    return {topic["topic"].partition(".")[2]: topic["records"] for topic in report["topics"]}


def listed(stack, queue="review"):
    return json_lines(stack.command(queue, "list", "--all", "--json"))


def raw(stack, *topics):
    found = stack.read(*topics, isolation="read_uncommitted")
    return repr([(record.key, record.value, record.headers) for record in found])


def is_personal(text):
    return KEY in text or NAME in text


def files_in(folder):
    contents = []
    for file in folder.rglob("*.sqlite*"):
        with suppress(FileNotFoundError):  # A console's journal comes and goes.
            contents.append(file.read_bytes())
    assert contents
    return repr(contents)


@slow
def test_it_says_what_is_where_and_removes_them_from_behind_open_records(stack):
    long_ago = int((time.time() - 3 * DAY) * 1000)
    hold(stack.apply(1), *named(DRIFTED, "open", "closed"), key=b"other", timestamp=long_ago)
    hold(stack, *theirs(DRIFTED, "held"), *theirs(UNKNOWN, f"dead-{KEY}"), key=KEY.encode())
    stack.command("review", "reject", "closed", "--note", "a duplicate")
    stack.command("review", "reject", "held", "--note", f"{NAME} has left")
    others = [row for row in listed(stack) if row["id"] != "held"]

    assert '"held"' in stack.command("erase", "--key", KEY).stdout
    assert "No topic has" in stack.command("erase", "--key", KEY[:-1]).stdout
    mistyped = stack.command("erase", "--key", KEY, "--key", "typo", "--id", "held", "--id", "hled")
    assert 'No topic has a record with the Kafka key or id: "hled", "typo"' in mistyped.stdout
    planned = erase(stack, "--key", KEY, "--yes", "--dry-run")
    assert counts(planned) == dict.fromkeys([*QUEUES, "repair-state"], 1) | {"repair-audit": 3}
    assert is_personal(raw(stack, *QUEUES)) and is_personal(files_in(stack.folder))

    done = erase(stack, "--key", KEY, "--yes")

    assert (planned["ids"], done["ids"], done["failures"]) == ([f"dead-{KEY}", "held"], [], 2)
    assert not is_personal(raw(stack, *QUEUES) + files_in(stack.folder))
    again = stack.command("erase", "--key", KEY).stdout
    assert "Erased earlier: 2 failures" in again and "--yes" not in again
    again = erase(stack, "--key", KEY)
    assert (again["failures"], again["erased_earlier"], done["erased_earlier"]) == (0, 2, 0)
    compacted = {record.key: record.value for record in stack.read("repair-state")}
    assert not is_personal(repr(compacted)) and "a duplicate" in repr(compacted)
    assert listed(stack) == others
    (entry,) = [r for r in stack.read("repair-audit") if r.json["rule"] == "erase"]
    assert entry.json["by"] == "dpo" and not is_personal(repr(entry))

    stack.env["XDG_CACHE_HOME"] = str(stack.folder / "another")
    assert listed(stack) == others
    assert not is_personal(files_in(stack.folder / "another"))
    assert "already" in stack.command("review", "approve", "closed", status=None).stderr.lower()
    stack.command("review", "approve", others[0]["position"])
    (approved,) = stack.read("repaired")
    assert approved.key == b"other" and "mendgate-moved" not in dict(approved.headers)


def test_it_needs_to_be_told_whose(stack):
    assert "--key or --id" in stack.command("erase", "--yes", status=1).stderr


@slow
def test_nothing_gives_their_content_and_a_later_failure_with_the_key_is_served(stack):
    stack.apply(2).configure("policy.backoff = 0")
    kinds = {"mended": output(MENDABLE), "held": DRIFTED, "dead": UNKNOWN, "call": TIMED_OUT}
    for name, failure in kinds.items():
        stack.produce(*theirs(failure, name), key=KEY)
        stack.produce(*named(failure, f"other-{name}"), key="other")
    stack.produce(f"{NAME} \xff".encode("latin-1"), None, key=KEY)
    stack.produce(NAME.encode(), topic="dead-letter", key=KEY)  # Another program's.
    stack.produce(*named(INCOMPLETE, "held"), key="namesake")
    stack.drain()
    audited = next(r for r in stack.read("repair-audit") if r.header("mendgate-id") == "dead")
    console = stack.console()
    commands = [
        *(
            (queue, verb, *more)
            for queue in ("review", "dlq")
            for verb, *more in (["export", "--all"], ["list", "--text", NAME, "--json"])
        ),
        ("dataset",),
        *(("trace", name, "--json") for name in (*kinds, f"repair-audit-{audited.partition}-0")),
        ("replay", "--key", KEY, "--json"),
        ("insights", "--records", "--key", KEY, "--json"),
    ]

    def pages():
        paths = ["/human-review/export.jsonl", "/dead-letter/export.jsonl", "/trace?id=mended"]
        return [console.get(path)[1] for path in paths]

    def tells(command):
        said = stack.command(*command, status=None).stdout
        return is_personal(said) or any(f'"id":"{name}"' in said for name in ("dead", "call"))

    with Client(stack.bootstrap, prefix=stack.prefix) as client:
        stale = client.review("call")
        assert all(map(tells, commands[:-3] + commands[-2:]))
        eventually(lambda: all(map(is_personal, pages()[:2])))
        assert len([*client.outcomes(key=KEY)]) == 6  # The other program's is none.

        assert erase(stack, "--key", KEY, "--yes")["failures"] == 7

        assert not any(map(tells, commands))
        eventually(lambda: not is_personal(repr(pages()) + files_in(stack.folder)))
        assert "other-call" in pages()[0]
        assert [*client.outcomes(key=KEY)] == []
        assert not is_personal(repr([outcome.result for outcome in client.outcomes()]))
        (ended,) = client.outcomes(id="mended")
        assert (ended.status, ended.reason, ended.by) == ("discarded", "ERASED", "dpo")
        assert sorted(review.id for review in client.reviews()) == [
            *("held", "other-call", "other-held")
        ]
        with pytest.raises(MendgateError, match="no longer"):
            stale.retry(by="ada", checked=True)
    assert not is_personal(raw(stack, *QUEUES))

    stack.produce(*theirs(DRIFTED, "held", "later"), key=KEY)
    stack.drain()
    assert [r.json["id"] for r in stack.read("human-review") if r.key == KEY.encode()] == ["later"]


@slow
def test_it_spares_anothers_failure_that_has_the_same_id_and_no_key(stack):
    hold(stack.apply(1), *theirs(DRIFTED, "purged"), key=KEY.encode())
    stack.command("review", "reject", "purged", "--note", NAME)
    hold(stack, *named(INCOMPLETE, "purged"), key=b"other")
    stack.command("review", "reject", "purged", "--note", "a duplicate")
    stack.command("review", "purge", "--yes")
    stack.produce(*theirs(DRIFTED, "earlier", "later"), key=KEY)
    stack.produce(*named({**DRIFTED, "prompt": "Another's invoice."}, "earlier"))
    stack.drain()

    report = erase(stack, "--key", KEY, "--yes")
    stack.produce(*named(INCOMPLETE, "later"))
    stack.drain()

    assert [row["id"] for row in listed(stack)] == ["earlier", "later"]
    assert report["spared"] == ["earlier"] and not is_personal(raw(stack, *QUEUES))
    compacted = repr({record.key: record.value for record in stack.read("repair-state")})
    assert not is_personal(compacted) and "a duplicate" in compacted


@slow
def test_a_failure_whose_repairer_drops_its_key_is_erased_too(stack):
    def return_without_key(due):
        stack.produce(due.json["failure"] | {"history": [{"model_response": BAD_ENUM}]})
        stack.drain()

    stack.apply(1).configure("policy.backoff = 0")
    stack.produce(*theirs(output(BAD_ENUM, prompt=PROMPT), "before", "after"), key=KEY)
    stack.drain()
    before, after = stack.read("repair-retry")
    return_without_key(before)
    assert is_personal(raw(stack, *QUEUES))

    assert erase(stack, "--key", KEY, "--yes")["spared"] == []
    return_without_key(after)

    assert not is_personal(raw(stack, *QUEUES))
    assert stack.read("repair-audit")[-1].json["rule"] == "erased"

    stack.produce(*named({**DRIFTED, "prompt": "Another's invoice."}, "before"))
    stack.drain()
    assert [row["id"] for row in listed(stack)] == ["before"]
    with Client(stack.bootstrap, prefix=stack.prefix) as client:
        assert [outcome.status for outcome in client.outcomes(id="before")] == ["held"]
    assert not is_personal(stack.command("trace", "before", "--json").stdout)
    stack.command("review", "reject", "before")


@slow
def test_keyless_records_with_one_id_are_told_apart_by_their_content(stack):
    hold(stack.apply(1), *theirs(DRIFTED, "shared"), key=KEY.encode())
    hold(stack, *theirs(DRIFTED, "shared"), *named(INCOMPLETE, "shared"))

    assert erase(stack, "--key", KEY, "--yes")["spared"] == ["shared"]

    assert [row["reason"] for row in listed(stack)] == ["MISSING_REQUIRED_DATA"]
    assert not is_personal(raw(stack, *QUEUES) + files_in(stack.folder))


@slow
def test_it_reads_each_record_once(stack, monkeypatch):
    hold(stack.apply(1), *theirs(DRIFTED, "held"), key=KEY.encode())
    hold(stack, *named(DRIFTED, "keyless"))
    read, id_on = Counter(), erasing.id_on

    def counting(topic, record, policy):
        read[record.position] += 1
        return id_on(topic, record, policy)

    monkeypatch.setattr(erasing, "id_on", counting)
    assert counts(erase(stack, "--key", KEY, "--yes")) == {"human-review": 1, "repair-audit": 1}
    assert set(read.values()) == {1}


@slow
def test_waiting_tickets_go_on_or_end_and_nobody_is_notified_again(stack):
    told = []

    def answer(path, body, headers):
        told.extend(record["id"] for record in exact(body)["records"])
        return 200, b"ok"

    with serving(answer) as url, Client(stack.bootstrap, prefix=stack.prefix) as client:
        stack.apply(1).configure(
            f'webhooks.default = {{url = "{url}", secret = "{"s" * 16}", gather = 0}}'
        )
        worker = stack.worker().ready()
        tickets = [
            client.report_output(INVOICE, INCOMPLETE["output"], id=name, key=key, budget=0)
            for name, key in (("open", "other"), ("erased", KEY))
        ]
        assert [ticket.outcome().status for ticket in tickets] == ["held", "held"]
        eventually(lambda: len(told) == 2)
        worker.stop()
        hold(stack, *named(DRIFTED, "untold"), key=b"other")
        hold(stack, *named(DRIFTED, "last"), key=KEY.encode())

        erase(stack, "--key", KEY, "--yes")

        assert tickets[1].outcome(final=True).reason == "ERASED"
        stack.command("review", "edit", "open", "--by", "ada", "--file", "-", stdin=GOOD)
        assert tickets[0].outcome(final=True).by == "ada"
        hold(stack, *named(DRIFTED, "new"))
        stack.worker()
        eventually(lambda: "new" in told)
    assert told == ["open", "erased", "untold", "new"]


@slow
def test_a_failure_on_its_way_ends_without_its_content(stack, model):
    asked, erased = threading.Event(), threading.Event()
    model.script = lambda _: (asked.set(), erased.wait(60), {"currency": "?"})[-1]
    stack.apply(1).produce(*theirs(output(BAD_ENUM, prompt=PROMPT), "asked"), key=KEY)
    worker = stack.worker(env=model.env)
    assert asked.wait(60)

    def dropped():
        return [r for r in stack.read("repair-audit") if r.json["rule"] == "erased"]

    erase(stack, "--id", "asked", "--yes")
    eventually(dropped)
    erased.set()
    worker.stop()
    stack.produce(*theirs(DRIFTED, "unread"), NAME.encode(), key=KEY)
    erase(stack, "--key", KEY, "--yes")
    stack.produce(output(MENDABLE, id="other"))
    stack.drain(env=model.env)

    sources = [record.json["source"]["topic"].removeprefix(stack.prefix) for record in dropped()]
    assert sorted(sources) == ["repair", "repair", "repair-retry"]
    assert not is_personal(repr(dropped()))
    assert Counter(record.topic for record in stack.outcomes()) == {
        "repair-retry": 1,
        "repaired": 1,
    }


@slow
def test_erasing_lets_no_call_be_made_twice(stack):
    def payment(name, status):
        arguments = {"customer": name, "amount": 5}
        return call(id=name, arguments=arguments, status=status, idempotency_key=f"key-{name}")

    with Gateway() as gateway:
        stack.apply(1).configure('repairer = "payer:charge"\npolicy.backoff = 0')
        (stack.folder / "payer.py").write_text(Path(payer.__file__).read_text())
        gateway.script = lambda name, number: "charge"
        stack.produce(payment("paid", 429), payment("retried", 500), key=KEY)
        stack.produce(payment("paid", 500), payment("retried", 500), key="copy")
        stack.worker(env={"GATEWAY": gateway.url})
        stack.wait_for(4, "repaired", "human-review")
        (first,) = json_lines(stack.command("review", "list", "--key", KEY, "--json"))
        stack.command("review", "retry", first["position"], "--checked")
        stack.wait_for(2, "repaired")

        erase(stack, "--key", KEY, "--yes")

        for name in ("paid", "retried"):
            refused = stack.command("review", "retry", name, "--checked", status=1)
            assert "can only be closed" in refused.stdout + refused.stderr
        stack.produce(payment("paid", 429), key=KEY)
        stack.produce(payment("paid", 429) | {"id": "again"}, key=KEY)
        again = stack.wait_for(3, "human-review")[-1].json
        assert (again["id"], again["failure"]["history"][-1]["error_type"]) == ("again", "Erased")
        assert len(stack.read("repaired")) == 2
        assert {name: len(made) for name, made in gateway.charges.items()} == {
            "paid": 1,
            "retried": 1,
        }


def test_the_index_of_claims_holds_no_cancelled_id(tmp_path):
    with closing(ClaimIndex(tmp_path / "claims.sqlite")) as index:
        index.add(KEY, {"type": "cancel", "token": "t", "by": NAME}, 0)
        index.next_offset = 1
        index.store()
        assert index.is_cancelled(KEY) and not index.is_cancelled(NAME)
        assert not is_personal(files_in(tmp_path))


@slow
def test_an_action_that_an_erasure_overtakes_sends_nothing(stack, monkeypatch):
    hold(stack.apply(1), *theirs(DRIFTED, "held"), key=KEY.encode())
    commit = Queues._commit

    def overtaken(*arguments):
        erase(stack, "--key", KEY, "--yes")
        return commit(*arguments)

    monkeypatch.setattr(Queues, "_commit", overtaken)
    with Queues(stack.settings()) as queues:
        queues.catch_up()
        (handled,) = queues.act([queues.find(QUEUES[0], "held")], ActionRequest("approve", "ada"))
    assert handled.message == "It has been erased."
    assert stack.read("repaired") == []


@slow
def test_split_and_aborted_records_are_moved_or_removed_whole(stack):
    stack.apply(1).alter("dead-letter", "max.message.bytes", 20_000)
    stack.configure('kafka."compression.type" = "none"')
    kept = bytes(range(256)) * 200
    stack.produce(kept, None, key="other")
    stack.produce(NAME.encode() * 5000, key=KEY)
    stack.drain()
    aborting = Producer(stack.client | {"transactional.id": stack.group})
    aborting.init_transactions(30)
    aborting.begin_transaction()
    aborting.produce(stack.prefix + "dead-letter", NAME, KEY)
    assert aborting.flush(30) == 0
    aborting.abort_transaction(30)
    before = listed(stack, "dlq")

    erase(stack, "--key", KEY, "--yes")

    assert not is_personal(raw(stack, "dead-letter"))
    assert listed(stack, "dlq") == before[:2]
    stack.command("dlq", "redrive", "--yes")
    assert [record.value for record in stack.read("repair")[3:]] == [kept, None]


@slow
def test_the_dates_follow_the_topics_and_the_advised_settings_bring_them_within_30_days(stack):
    stack.apply(1).produce(*theirs(output(MENDABLE), "mended"), key=KEY)
    stack.drain()
    report, now = erase(stack, "--key", KEY), time.time()

    def days(moment):
        return round((read_time(moment) - now) / DAY)

    dates = [(days(one["expires"]), days(one["gone_by"])) for one in report["topics"]]
    assert dict(zip(counts(report), dates, strict=True)) == {
        "repair": (14, 21),
        "repaired": (14, 21),
        "repair-audit": (90, 97),
    }
    assert f"by {report['gone_by'][:10]}." in stack.command("erase", "--key", KEY).stdout

    stack.alter("repaired", "retention.ms", -1)
    assert erase(stack, "--key", KEY)["gone_by"] is None
    stack.alter("repaired", "retention.ms", 14 * DAY * 1000)
    for topic in ("repair-audit", "repair-claims"):
        stack.alter(topic, "retention.ms", 2419200000)
        stack.alter(topic, "segment.ms", 86400000)
    stack.command("cancel", "mended")
    report = erase(stack, "--key", KEY)
    assert "repair-claims" in counts(report) and days(report["gone_by"]) == 29
    checks = json_lines(stack.command("doctor", "--json", status=None))
    assert {"claims", "topic settings"} <= {c["name"] for c in checks if c["status"] == "ok"}


@slow
def test_a_moved_record_stays_its_teams(stack):
    hold(stack.apply(1), *named(DRIFTED, "ours"), recipient="billing")
    hold(stack, *named(DRIFTED, "another's"), recipient="legal")
    hold(stack, *theirs(DRIFTED, "held"), key=KEY.encode(), recipient="billing")
    erase(stack, "--key", KEY, "--yes")

    with Queues(stack.settings(operations={"index_folder": stack.folder / "another"})) as queues:
        (team := queues.limited_to(frozenset({"billing"}))).catch_up()
        ours, *hidden = (team.at(f"human-review-0-{offset}") for offset in range(3))
        assert (team.read(ours).result["id"], hidden) == ("ours", [None, None])


@slow
def test_another_systems_dead_letters_are_erased_too(stack):
    topic = f"{stack.prefix}theirs.DLT"
    stack.apply(1).admin.create_topics([NewTopic(topic, 1, 1)])[topic].result()
    eventually(lambda: topic in stack.admin.list_topics(timeout=30).topics)
    stack.configure(f'[policy.bare."{topic}"]\nschema_ref = "unknown"')
    stack.produce(NAME.encode(), topic="theirs.DLT", key=KEY)
    stack.drain()
    stack.produce(NAME.encode(), topic="theirs.DLT", key=KEY)

    report = erase(stack, "--key", KEY, "--yes")
    stack.drain()

    assert counts(report) == {"dead-letter": 1, "repair-audit": 1, "theirs.DLT": 2}
    assert report["gone_by"] and stack.outcomes() == []


class Died(BaseException):
    pass


@slow
@pytest.mark.parametrize("step", ["remove", "_move", "answered"])
def test_a_run_that_ends_before_any_step_is_finished_by_the_next(stack, monkeypatch, step):
    hold(stack.apply(1), *named(DRIFTED, *"ab"), *named(UNKNOWN, "c"), key=b"other")
    hold(stack, *theirs(DRIFTED, "held"), *theirs(UNKNOWN, "dead"), key=KEY.encode())
    others = listed(stack)[:2], listed(stack, "dlq")[:1]

    def die(*_):
        raise Died

    with monkeypatch.context() as patched, pytest.raises(Died):
        module = "erasing" if step == "remove" else "purge"
        patched.setattr(f"mendgate.operations.{module}.{step}", die)
        erase(stack, "--key", KEY, "--yes")
    assert (listed(stack), listed(stack, "dlq")) == others
    erase(stack, "--key", KEY, "--yes")

    assert sorted(record.json["id"] for record in stack.read(*QUEUES)) == [*"abc"]
    assert [record.json["rule"] for record in stack.read("repair-audit")].count("erase") == 1


@slow
@pytest.mark.timeout(400)
def test_kills_while_it_moves_records_lose_none(stack):
    ids = [f"f{number}" for number in range(4000)]
    hold(stack.apply(1), *named(UNKNOWN, *ids), key=b"other")
    hold(stack, *theirs(UNKNOWN, "dead"), key=KEY.encode())
    before = listed(stack, "dlq")[:-1]

    # The first run's first commit is the erasure, so it moves nothing. The second moves a batch.
    for _ in range(2):
        kill_before_commit(stack, 2, "erase", "--key", KEY, "--yes", "--by", "dpo")
    assert is_personal(raw(stack, "dead-letter"))
    erase(stack, "--key", KEY, "--yes")

    assert not is_personal(raw(stack, "dead-letter"))
    assert Counter(record.json["id"] for record in stack.read("dead-letter")) == Counter(ids)
    stack.env["XDG_CACHE_HOME"] = str(stack.folder / "another")
    assert listed(stack, "dlq") == before
