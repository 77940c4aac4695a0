"""What people are shown of a masked record."""

from dataclasses import replace

from mendgate.catalogue.folder import FolderCatalogue
from mendgate.operations.actions.drafts import Draft
from mendgate.operations.index.summary import searched_text, summarize
from mendgate.values.exact import dumps
from tests.operations.samples import held

STRICT = {
    "properties": {"ssn": {"type": "integer"}, "plan": {"enum": ["gold", "iron"]}},
    "required": ["ssn", "total"],
}


def everything(record):
    """All that is shown of it, even to an operator who asks."""
    return shown_to_anyone(record) + shown_to_anyone(revealed(record))


def shown_to_anyone(record):
    summary = summarize("", record.shown, record.failure, record.terms)
    return dumps(record.shown).decode() + searched_text(record.shown) + repr(summary)


def revealed(record):
    return replace(record, revealed=True)


def masked(failure, *names):
    return everything(held(failure, mask=names, budget=0))


def draft_of(record):
    return Draft(record, FolderCatalogue(None))
