"""The exceptions that cross from one part of the package to another."""

from typing import Any, Literal


class MendgateError(Exception):
    """Something an operator can fix. The message names the thing, the cause and the fix."""

    ticket: Any = None
    """If `Client.repair` reported the failure before it raised this: the failure's Ticket."""


class UnavailableError(MendgateError):
    """A service is down. That is no record's fault, so a worker waits and tries again."""

    @property
    def cause(self) -> str:
        """The message, to follow "because"."""
        return str(self)[:1].lower() + str(self)[1:]


class AlreadyResolvedError(MendgateError):
    """Another action came first, so this one was not applied. `by` and `action` tell which."""

    def __init__(self, message: str, by: str = "", action: str = "") -> None:
        super().__init__(message)
        self.by, self.action = by, action


class StoppedError(Exception):
    """The process is stopping, so work that was only waiting is left for the next one."""


class AttemptError(Exception):
    """Raise this to tell the gate more about a failed attempt than an exception's name can."""

    def __init__(
        self,
        message: str,
        *,
        status: int | str | None = None,
        category: str | None = None,
        retry_after: float | None = None,
        partial_results: Any = None,
        effect: Literal["none", "unknown"] | None = None,
    ) -> None:
        """`effect` is what you know of whether the call acted. Only "none" allows another call."""
        super().__init__(message)
        self.status, self.category, self.effect = status, category, effect
        self.retry_after, self.partial_results = retry_after, partial_results


class PinnedArgumentError(Exception):
    """A repairer tried to change a pinned argument. The change was not made."""
