"""The operator's commands."""

import typer

from mendgate.cli.operations import console, dlq, history, review


def register(app: typer.Typer) -> None:
    app.add_typer(dlq.app, name="dlq")
    app.add_typer(review.app, name="review")
    app.command()(history.trace)
    app.command()(history.replay)
    app.command()(console.console)
