"""An audit without Kafka: failures are decided and settled, and their entries go into an index."""

from types import SimpleNamespace

from mendgate.catalogue.folder import FolderCatalogue
from mendgate.gate.policy import Policy
from mendgate.gate.publication import Publisher
from mendgate.operations.index.database import Database
from mendgate.operations.index.filters import Filter
from mendgate.operations.index.folding import fold_stale
from mendgate.operations.index.indexing import entry_for
from mendgate.operations.index.queries import Index
from mendgate.operations.insights.figures import report
from mendgate.operations.insights.selection import Selected
from mendgate.records.envelope import Incoming, Position
from mendgate.settings import Settings
from tests.operations.samples import held, plan
from tests.support.records import NO_LIMITS, NOW, verdict_on


class Audit:
    """It stands in for `Queues`, as far as insights use that."""

    def __init__(self, folder, **policy):
        self.policy, self.records = policy, {}
        self.index = Index(Database(folder / "index.sqlite"))
        self.settings, self.catalogue = Settings(policy=Policy(**policy)), FolderCatalogue(None)
        self.fetcher = SimpleNamespace(fetch=lambda places: {p: self.records[p] for p in places})

    def add(self, *values):
        with self.index.database.writing() as connection:
            for value in values:
                at = Position("repair-audit", 0, len(self.records))
                self.records[at] = Incoming(value)
                if enter := entry_for(at, self.records[at], self.settings.policy, frozenset()):
                    enter(connection)
            fold_stale(connection)

    def decided(self, failure, now=NOW):
        verdict = verdict_on(failure, now=now, catalogue=self.catalogue, **self.policy)
        return Publisher(NO_LIMITS, "v").records(verdict)[1][-1].value

    def settled(self, failure, action, **request):
        """The entries of a failure that is held, and of the action on it a minute later."""
        done = plan(held(failure, **self.policy), action, **request)
        return self.decided(failure), done.records[-2].value

    def selected(self, where=None):
        return Selected(self.index, where or Filter())

    def figures(self, by="schema", where=None):
        return {g.name: g.as_json(by) for g in report(self.selected(where), by).groups}
