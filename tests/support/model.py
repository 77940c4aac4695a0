"""The scripted model server, and the repair loop that asks it."""

from mendgate.catalogue.folder import FolderCatalogue
from mendgate.deciding.decider import Decider
from mendgate.records.envelope import Incoming
from mendgate.repairers.local_loop import follow
from tools.harness.model import Http, ModelServer, completion
from tools.harness.samples import encode


def followed(model, failure, **settings):
    """The last verdict on a failure that the model repairs, as `check` reaches it."""
    records = [Incoming(encode(failure))]
    (verdict,) = follow(records, Decider(model.settings(**settings), FolderCatalogue(None)))
    return verdict
