"""Which repairer each kind of failure has."""

from collections.abc import Iterable

from mendgate.deciding.decider import Decider
from mendgate.llm.chat import Chat
from mendgate.records.names import Kind
from mendgate.repairers.function import FunctionRepairer
from mendgate.repairers.llm import LlmRepairer


def choose_repairers(
    decider: Decider, chat: Chat | None, kinds: Iterable[Kind] = Kind
) -> dict[Kind, LlmRepairer | FunctionRepairer]:
    """A model takes the outputs, unless the function is told to. The function has the rest.

    It is not even imported unless one of `kinds` is left for it.
    """
    settings, chosen = decider.settings, dict[Kind, LlmRepairer | FunctionRepairer]()
    if chat and settings.repairer_kind not in ("output", "both"):
        chosen[Kind.OUTPUT] = LlmRepairer(decider, chat)
    left = [k for k in kinds if k not in chosen and settings.repairer_kind in (None, "both", k)]
    if settings.repairer and left:
        function = FunctionRepairer(settings.repairer, settings.repairer_timeout, settings.policy)
        chosen |= dict.fromkeys(left, function)
    return chosen
