"""Settings: flags, then MENDGATE_* variables, then mendgate.toml."""

from mendgate.settings.loading import load_settings
from mendgate.settings.model import Settings

__all__ = ["Settings", "load_settings"]
