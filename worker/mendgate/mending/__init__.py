"""Mending changes form, never meaning. `pipeline` shows the stages in order."""

from typing import TYPE_CHECKING

from mendgate.mending.outcome import Edit, Gap, Mended, Stage

if TYPE_CHECKING:
    from mendgate.mending.pipeline import mend
else:

    def __getattr__(name):
        """The stages are slow to import, and whoever only reads results needs none of them."""
        if name != "mend":
            raise AttributeError(name)
        from mendgate.mending.pipeline import mend

        return mend


__all__ = ["Edit", "Gap", "Mended", "Stage", "mend"]
