"""The error that a command shows as one message, with no traceback."""


class MendgateError(Exception):
    """Something an operator can fix. The message names the thing, the cause and the fix."""
