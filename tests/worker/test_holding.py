"""The gate's role while a record holds it up."""

from mendgate.errors import UnavailableError
from mendgate.records.envelope import Incoming, Position
from mendgate.schema import compile_schema
from mendgate.settings import Settings
from mendgate.worker.backlog import Backlog, Lane
from mendgate.worker.metrics import Metrics
from mendgate.worker.roles import gate
from mendgate.worker.roles.decider import Decider
from mendgate.worker.tracing import Tracer
from tests.support.records import INVOICE, NO_LIMITS, encode, output


class Registry:
    down = True

    def find(self, reference):
        if self.down:
            raise UnavailableError("The registry is down.")
        return reference, compile_schema(INVOICE)


def test_it_goes_on_though_the_batch_ahead_of_the_held_record_was_aborted(monkeypatch):
    monkeypatch.setattr(gate, "_RECHECK_SECONDS", 0)
    registry, settings = Registry(), Settings()
    role = gate.GateRole(settings, Decider(settings, registry, NO_LIMITS, Metrics(), Tracer()))
    backlog = Backlog(role)
    backlog.lanes["repair", 0] = Lane()
    for offset, failure in enumerate([output(), output(schema_ref="invoice"), output()]):
        record = Incoming(encode(failure), position=Position("repair", 0, offset))
        backlog.add(("repair", 0), offset, 1, record)

    # No batch is settled, as none is when its commit is aborted.
    assert [backlog.finished(9).offsets for _ in "ab"] == [{("repair", 0): 1}] * 2
    registry.down = False

    assert backlog.finished(9).offsets == {("repair", 0): 3}
    assert role.paused is None
