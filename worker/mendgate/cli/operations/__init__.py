"""The operator's commands."""

import typer

from mendgate.cli.operations import console, dlq, history, insights, review


def register(app: typer.Typer) -> None:
    app.add_typer(dlq.app, name="dlq")
    app.add_typer(review.app, name="review")
    app.command()(history.trace)
    app.command()(history.replay)
    app.command()(insights.insights)
    app.command()(insights.dataset)
    app.command()(console.console)
