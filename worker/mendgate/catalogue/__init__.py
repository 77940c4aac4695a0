"""The schemas that records name in `schema_ref`."""

from mendgate.catalogue.folder import FolderCatalogue
from mendgate.gate.decide import Catalogue
from mendgate.settings import Settings


def open_catalogue(settings: Settings) -> Catalogue:
    """Raises MendgateError."""
    return FolderCatalogue(settings.schemas, settings.schema_models)
