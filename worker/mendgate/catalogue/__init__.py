"""The schemas that records name in `schema_ref`: the worker's own, then those of a registry."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from mendgate.catalogue.folder import FolderCatalogue
from mendgate.errors import MendgateError
from mendgate.gate.decide import Catalogue
from mendgate.schema import Schema
from mendgate.settings import Settings
from mendgate.settings.plugins import load

if TYPE_CHECKING:
    from mendgate.catalogue.registry import RegistryCatalogue


def open_catalogue(settings: Settings, registry: Catalogue | None = None) -> Catalogue:
    """Raises MendgateError, also if a normaliser that goes with a schema cannot be imported."""
    for target in {t for terms in settings.policy.all_terms for t in terms.normalisers.values()}:
        if not callable(load(str(target))):
            raise MendgateError(f'The normaliser "{target}" must be a function of one value.')
    own = FolderCatalogue(settings.schemas, settings.schema_models)
    return _Layered(own, registry or open_registry(settings)) if settings.registry else own


def open_registry(settings: Settings) -> "RegistryCatalogue":
    try:
        from mendgate.catalogue.registry import RegistryCatalogue
    except ImportError as error:
        raise MendgateError(
            f"A schema registry needs the package {error.name}. "
            'Install mendgate with its "registry" extra.'
        ) from None
    properties = {name: secret.get_secret_value() for name, secret in settings.registry.items()}
    return RegistryCatalogue(properties, settings.policy.schemas)


@dataclass(frozen=True, slots=True)
class _Layered:
    own: FolderCatalogue
    registry: Catalogue

    def find(self, reference: str) -> tuple[str, Schema]:
        is_own = reference.partition("@")[0] in self.own.entries()
        return (self.own if is_own else self.registry).find(reference)
