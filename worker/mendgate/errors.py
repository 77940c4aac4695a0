"""The error that a command shows as one message, with no traceback."""


class MendgateError(Exception):
    """Something an operator can fix. The message names the thing, the cause and the fix."""


class UnavailableError(MendgateError):
    """A service is down. That is no record's fault, so a worker waits and tries again."""


class StoppedError(Exception):
    """The process is stopping, so work that was only waiting is left for the next one."""
