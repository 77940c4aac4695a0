"""Which roles a worker runs."""

from mendgate.catalogue import FolderCatalogue
from mendgate.settings import Settings
from mendgate.worker.delay_role import DelayRole
from mendgate.worker.gate_role import GateRole
from mendgate.worker.metrics import Metrics
from mendgate.worker.role import Role


def build_roles(settings: Settings, limits: dict[str, int], metrics: Metrics) -> list[Role]:
    catalogue = FolderCatalogue(settings.schemas, settings.schema_models)
    return [
        GateRole(settings, catalogue, limits, metrics),
        DelayRole(settings.topics.default, metrics.released.inc),
    ]
