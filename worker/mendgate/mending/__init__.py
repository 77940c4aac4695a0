"""Mending changes form, never meaning. `pipeline` shows the stages in order."""

from mendgate.mending.outcome import Edit, Gap, Mended, Stage
from mendgate.mending.pipeline import mend
from mendgate.mending.syntax.endings import is_cut_off

__all__ = ["Edit", "Gap", "Mended", "Stage", "is_cut_off", "mend"]
