"""Mending changes form, never meaning. `pipeline` shows the stages in order."""

from mendgate.mending.outcome import Edit, Gap, Mended, Stage
from mendgate.mending.pipeline import mend

__all__ = ["Edit", "Gap", "Mended", "Stage", "mend"]
