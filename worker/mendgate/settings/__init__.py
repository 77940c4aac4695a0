"""Settings: flags, then MENDGATE_* variables, then mendgate.toml."""

from mendgate.settings.keys import Settings
from mendgate.settings.loading import cache_folder, load_settings

__all__ = ["Settings", "cache_folder", "load_settings"]
