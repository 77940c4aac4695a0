"""The flags that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mendgate.errors import MendgateError

if TYPE_CHECKING:
    from mendgate.settings import Settings

File = Annotated[
    Path,
    typer.Argument(
        metavar="FILE",
        allow_dash=True,
        help="Failures as JSON Lines, one JSON value or an array. - is standard input.",
    ),
]
Config = Annotated[
    Path | None,
    typer.Option("--config", "-c", metavar="FILE", help="Settings file. Default: ./mendgate.toml"),
]
Bootstrap = Annotated[
    str | None,
    typer.Option("--bootstrap", "-b", metavar="HOST:PORT", help="Kafka. Default: localhost:9092"),
]
Prefix = Annotated[str | None, typer.Option(metavar="TEXT", help="Put before each topic's name.")]
Kafka = Annotated[
    list[str] | None,
    typer.Option("--kafka", "-X", metavar="KEY=VALUE", help="A librdkafka property. Repeatable."),
]
Schemas = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="The schemas that schema_ref names.")
]
BatchSchema = Annotated[
    str | None,
    typer.Option(
        "--schema",
        metavar="FILE|NAME",
        help="The schema of lines that have none, such as a provider's batch results.",
    ),
]
Requests = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The batch's requests, for their prompts.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]


def settings_from(
    config: Path | None,
    *,
    prefix: str | None = None,
    kafka: list[str] | None = None,
    topics: dict[str, Any] | None = None,
    **flags: Any,
) -> "Settings":
    from mendgate.settings import load_settings

    if any("=" not in pair for pair in kafka or ()):
        raise MendgateError("--kafka takes KEY=VALUE, such as security.protocol=SASL_SSL.")
    properties = dict(pair.split("=", 1) for pair in kafka or ())
    given = {k: v for k, v in {"prefix": prefix, **(topics or {})}.items() if v is not None}
    return load_settings(config, kafka=properties or None, topics=given or None, **flags)
