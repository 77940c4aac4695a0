"""Repairs and opinions, with each step that runs a schema taken in the child."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mendgate.deciding.child import Child
from mendgate.deciding.tasks import Setup, Value
from mendgate.gate.decide import Decided, Interruption
from mendgate.gate.opinion import may_be_judged
from mendgate.llm.chat import Chat, ChatRequest, Completion, LlmError, Trouble
from mendgate.repairers.due import DueRepair, Entry
from mendgate.repairers.judge import Judge
from mendgate.repairers.llm import LlmRepairer

_Replies = list[Completion | tuple[Trouble, str, str]]
"""Each is a completion, or what an LlmError said."""


class IsolatedRepairer:
    """The built-in repairer for outputs."""

    def __init__(self, child: Child, chat: Chat) -> None:
        self._child, self._chat = child, chat

    @property
    def paused(self) -> str | None:
        return self._chat.paused

    def stop(self) -> None:
        self._chat.stop()

    def attempt(self, due: DueRepair) -> Entry:
        entry = _with_replies(self._child, self._chat, _attempt, due)
        if isinstance(entry, Interruption):
            return {"error_type": entry.reason, "error_message": f"In the repairer: {entry.why}"}
        return entry


def weigh_in(child: Child, chat: Chat, decided: Decided) -> Decided:
    """The decision once the judge has had its say."""
    if not may_be_judged(decided):
        return decided
    weighed = _with_replies(child, chat, _weigh, decided)
    return decided.interrupted(weighed) if isinstance(weighed, Interruption) else weighed


def _with_replies(
    child: Child, chat: Chat, work: Callable[[Setup, Chat, Any], Value], subject: object
) -> Value | Interruption:
    """The child runs `work` up to its first request that has no reply yet, and then from the start.

    So it never waits for a model, and one child serves every thread.
    """
    replies: _Replies = []
    while isinstance(found := child.one(_replay, (work, subject, replies)), ChatRequest):
        try:
            replies.append(chat.ask(found))
        except LlmError as error:
            replies.append((error.trouble, error.summary, error.detail))
    value: Value | Interruption = found
    return value


class _UnansweredError(Exception):
    """Holds the request."""


@dataclass
class _Recording:
    replies: _Replies
    paused: str | None = None

    def ask(self, request: ChatRequest) -> Completion:
        if not self.replies:
            raise _UnansweredError(request)
        reply, *self.replies = self.replies
        if isinstance(reply, tuple):
            raise LlmError(*reply)
        return reply

    def stop(self) -> None:
        """Nothing waits."""


def _replay(setup: Setup, items: list[tuple[Any, Any, _Replies]]) -> list[Any]:
    work, subject, replies = items[0]
    try:
        return [work(setup, _Recording(replies), subject)]
    except _UnansweredError as unanswered:
        return [unanswered.args[0]]


def _attempt(setup: Setup, chat: Chat, due: DueRepair) -> Entry:
    return LlmRepairer(setup.settings, setup.catalogue, chat).attempt(due)


def _weigh(setup: Setup, chat: Chat, decided: Decided) -> Decided:
    return Judge(setup.settings, chat).weigh(decided)
