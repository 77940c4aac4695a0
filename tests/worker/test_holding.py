"""The gate's role while a record holds it up."""

from mendgate.catalogue import open_catalogue
from mendgate.deciding.child import ChildDecider
from mendgate.errors import UnavailableError
from mendgate.records.envelope import Incoming, Position
from mendgate.records.topology import TOPICS
from mendgate.schema import compile_schema
from mendgate.settings import Settings
from mendgate.worker.backlog import Backlog, Lane
from mendgate.worker.roles import gate
from mendgate.worker.tracing import Tracer
from tests.support.commands import eventually
from tests.support.records import INVOICE, encode, output


class Registry:
    down = True

    def find(self, reference):
        if self.down:
            raise UnavailableError("The registry is down.")
        return reference, compile_schema(INVOICE)


def test_it_goes_on_though_the_batch_ahead_of_the_held_record_was_aborted(monkeypatch, request):
    monkeypatch.setattr(gate, "_RECHECK_SECONDS", 0.01)
    registry, settings = Registry(), Settings(registry="http://127.0.0.1:1")
    child = ChildDecider(settings, open_catalogue(settings, registry))
    role = gate.GateRole(child, {topic.name: 10**6 for topic in TOPICS}, Tracer())
    request.addfinalizer(child.close)
    request.addfinalizer(role.stop)
    backlog = Backlog(role)
    backlog.lanes["repair", 0] = Lane()
    for offset, failure in enumerate([output(), output(schema_ref="invoice"), output()]):
        record = Incoming(encode(failure), position=Position("repair", 0, offset))
        backlog.add(("repair", 0), offset, 1, record)
    role.work(0)
    eventually(lambda: role.paused)

    # No batch is settled, as none is when its commit is aborted.
    assert [backlog.finished(9, 10**6).offsets for _ in "ab"] == [{("repair", 0): 1}] * 2
    registry.down = False

    eventually(lambda: backlog.finished(9, 10**6).offsets == {("repair", 0): 3})
    eventually(lambda: role.paused is None)
