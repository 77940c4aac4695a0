"""The operator's commands."""

import typer


def register(app: typer.Typer) -> None:
    pass
