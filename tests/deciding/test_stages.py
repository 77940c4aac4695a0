"""A batch goes stage by stage, on a clock that only the records' own normaliser moves."""

from types import SimpleNamespace

import pytest

from mendgate.catalogue.folder import FolderCatalogue
from mendgate.deciding import tasks
from mendgate.errors import UnavailableError
from mendgate.gate.decide import decide
from mendgate.gate.policy import Policy
from mendgate.records.envelope import Incoming
from tests.support.records import encode

SCHEMA = {"properties": {"seconds": {"type": "number"}}, "required": ["seconds"]}


class Batch:
    def __init__(self, monkeypatch, catalogue=None):
        self.now, self.normalised = 0, 0
        monkeypatch.setattr(tasks, "time", SimpleNamespace(monotonic=lambda: self.now))
        self.policy = Policy(normalisers={"seconds": self._take})
        self.setup = tasks.Setup(SimpleNamespace(policy=self.policy), catalogue)

    def _take(self, written):
        self.now += int(written.removesuffix(" ms")) / 1000
        self.normalised += 1
        return 1

    def decide_some(self, records):
        return self.setup.decide([*map(tasks.pack, records)], lambda d: d.result, now=1)


def record(id, output='{"seconds": 1}', **fields):
    return Incoming(encode({"id": id, "output": output, **(fields or {"schema": SCHEMA})}))


def taking(*milliseconds):
    return [record(str(n), f'{{"seconds": "{ms} ms"}}') for n, ms in enumerate(milliseconds)]


def test_records_that_end_at_different_stages_come_back_in_order(monkeypatch):
    batch = Batch(monkeypatch)
    records = [record("a"), Incoming(b"{"), record("b", "No."), record("c", "{'seconds': 'x")]

    alone = [decide(r, policy=batch.policy, catalogue=None, now=1).result for r in records]

    assert batch.decide_some(records) == alone


def test_a_slow_record_is_not_begun_again_for_each_one_ahead_of_it(monkeypatch):
    batch = Batch(monkeypatch)

    results = batch.decide_some(taking(*[0] * 20, 5000, 0))

    assert [result["id"] for result in results] == [*map(str, range(22))]
    assert batch.normalised == 22


def test_slow_records_end_a_batch_early_and_make_the_next_smaller(monkeypatch):
    batch = Batch(monkeypatch)

    results = batch.decide_some(taking(*[30] * 100))

    assert [result["id"] for result in results] == [*map(str, range(6))]
    assert len(batch.decide_some(taking(*[0] * 100))) == 6
    assert len(batch.decide_some(taking(*[0] * 100))) == 12


def test_an_outage_holds_up_only_the_records_from_its_own_on(monkeypatch):
    class Down(FolderCatalogue):
        def find(self, reference):
            raise UnavailableError("The registry is down.")

    batch = Batch(monkeypatch, Down(None))
    records = [record("a"), record("b", schema_ref="elsewhere"), record("c")]

    assert [result["id"] for result in batch.decide_some(records)] == ["a"]
    with pytest.raises(UnavailableError):
        batch.decide_some(records[1:])
