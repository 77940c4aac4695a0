"""Import the user's own code, as named in the settings. Records never reach this."""

import pkgutil
import sys
from typing import Any

from mendgate.errors import MendgateError


def load(target: str) -> Any:
    """The object that `package.module:name` names, looking in the current folder too."""
    if "" not in sys.path:
        sys.path.append("")
    try:
        return pkgutil.resolve_name(target)
    except Exception as error:
        raise MendgateError(
            f'Cannot import "{target}": {type(error).__name__}: {error}. '
            "Write it as package.module:name, importable from here."
        ) from None
