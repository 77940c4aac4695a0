"""The schemas that records name in `schema_ref`: the worker's own, then those of a registry."""

from typing import TYPE_CHECKING

from mendgate.catalogue.folder import FolderCatalogue
from mendgate.errors import MendgateError
from mendgate.schema import Schema
from mendgate.schema.masks import can_match, declared_names, steps_of
from mendgate.settings import Settings
from mendgate.settings.plugins import load
from mendgate.settings.spelling import did_you_mean

if TYPE_CHECKING:
    from mendgate.catalogue.registry import RegistryCatalogue
    from mendgate.gate.decide import Catalogue


def open_catalogue(settings: Settings, registry: "Catalogue | None" = None) -> "Catalogue":
    """Raises MendgateError, also if a normaliser that goes with a schema cannot be imported."""
    for target in {t for terms in settings.policy.all_terms for t in terms.normalisers.values()}:
        if not callable(load(str(target))):
            raise MendgateError(f'The normaliser "{target}" must be a function of one value.')
    own = FolderCatalogue(settings.schemas, settings.schema_models)
    _check_masks(settings, own)
    if settings.registry:
        own.registry = registry or open_registry(settings)
    return own


def field_names(settings: Settings) -> frozenset[str]:
    """Those of the worker's own schemas, which a mask need not hide. Raises MendgateError."""
    if not settings.policy.for_unknown.mask:
        return frozenset()
    own = FolderCatalogue(settings.schemas, settings.schema_models)
    _check_masks(settings, own)
    schemas = (entry for versions in own.entries().values() for entry in versions.values())
    return frozenset(declared_names([one.document for one in schemas if isinstance(one, Schema)]))


def _check_masks(settings: Settings, own: FolderCatalogue) -> None:
    """A misspelt mask would show its field to whoever asks for the record's values."""
    masks = {name.casefold(): terms.mask for name, terms in settings.policy.schemas.items()}
    for name, versions in own.entries().items() if any(masks.values()) else ():
        schemas = [entry for entry in versions.values() if isinstance(entry, Schema)]
        for mask in masks.get(name.casefold(), ()) if schemas else ():
            is_outside = steps_of(mask)[0] in ("meta", "context")
            if not (is_outside or any(can_match(mask, schema) for schema in schemas)):
                names = sorted(declared_names(schemas[-1].document))
                hint = did_you_mean(steps_of(mask)[-1], names)
                raise MendgateError(
                    f'The mask "{mask}" matches no field of the schema "{name}".{hint} For a '
                    f'field outside the schema, write "meta.{mask}" or "context.{mask}".'
                )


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
