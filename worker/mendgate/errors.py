"""The error that a command shows as one message, with no traceback."""


class MendgateError(Exception):
    """Something an operator can fix. The message names the thing, the cause and the fix."""


class UnavailableError(MendgateError):
    """A service is down. That is no record's fault, so a worker waits and tries again."""

    @property
    def cause(self) -> str:
        """The message, to follow "because"."""
        return str(self)[:1].lower() + str(self)[1:]


class StoppedError(Exception):
    """The process is stopping, so work that was only waiting is left for the next one."""
