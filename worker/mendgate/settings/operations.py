"""The settings of the operator's commands and of the console."""

from mendgate.settings.section import Section


class Operations(Section):
    pass


class Console(Section):
    pass
