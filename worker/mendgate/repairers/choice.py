"""Which repairer each kind of failure has."""

from mendgate.deciding.child import Child
from mendgate.gate.decide import Catalogue
from mendgate.llm.client import LlmClient
from mendgate.records.names import Kind
from mendgate.repairers.due import Repairer
from mendgate.repairers.function import FunctionRepairer
from mendgate.repairers.isolated import IsolatedRepairer
from mendgate.repairers.llm import LlmRepairer
from mendgate.settings import Settings


def choose_repairers(
    settings: Settings, catalogue: Catalogue, client: LlmClient | None, child: Child | None = None
) -> dict[Kind, Repairer]:
    """A model takes the outputs, unless the function is told to. The function has the rest.

    With a child, whatever runs a schema runs there.
    """
    chosen: dict[Kind, Repairer] = {}
    if client and settings.repairer_kind not in ("output", "both"):
        own = LlmRepairer(settings, catalogue, client)  # This checks its prompts, too.
        chosen[Kind.OUTPUT] = IsolatedRepairer(child, client) if child else own
    if settings.repairer:
        function = FunctionRepairer(settings.repairer, settings.repairer_timeout, settings.policy)
        kinds = [kind for kind in Kind if settings.repairer_kind in (None, "both", kind)]
        chosen = dict.fromkeys(kinds, function) | chosen
    return chosen


def output_repairer(
    settings: Settings, catalogue: Catalogue, client: LlmClient | None, child: Child | None = None
) -> Repairer | None:
    """A function that only calls tools is not even imported."""
    if settings.repairer_kind == "tool_call" or (client and settings.repairer_kind is None):
        settings = settings.model_copy(update={"repairer": None})
    return choose_repairers(settings, catalogue, client, child).get(Kind.OUTPUT)
