"""`mendgate.repair` and `mendgate.arepair`, which need no Kafka."""

from pathlib import Path
from typing import Any, Unpack

from mendgate.client.local import (
    DEFAULT_TIMEOUT,
    LocalRepair,
    Waiting,
    current_setup,
    off_the_loop,
)
from mendgate.client.outcomes import Outcome, SchemaOf, T
from mendgate.client.outputs import RepairOptions
from mendgate.llm.function import Ask


def repair(
    schema: SchemaOf[T],
    output: Any,
    *,
    ask: Ask | None = None,
    second_ask: Ask | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
    config: str | Path | None = None,
    **options: Unpack[RepairOptions],
) -> Outcome[T]:
    """Mend a model's output, ask again where that is not enough, and return what came of it.

    It takes what `Client.report_output` takes. `ask(messages, schema)` is your own call of a
    model, plain or async. Without it the configured model is asked, and with neither there is no
    attempt. `second_ask` calls another model, whose blind second reading is a witness for a value.
    Settings come from `MENDGATE_*` variables and `config`, or else `mendgate.toml`.

    Raises MendgateError. After `timeout` seconds that is a TimeoutError too.
    """
    setup, waiting = current_setup(config), Waiting(timeout)
    return LocalRepair(setup, schema, output, (ask, second_ask), options, waiting).run()


async def arepair(
    schema: SchemaOf[T],
    output: Any,
    *,
    ask: Ask | None = None,
    second_ask: Ask | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
    config: str | Path | None = None,
    **options: Unpack[RepairOptions],
) -> Outcome[T]:
    """`repair`, for asyncio. Once it is cancelled, it makes no further request."""
    setup, waiting = current_setup(config), Waiting(timeout)
    local = LocalRepair(setup, schema, output, (ask, second_ask), options, waiting)
    return await off_the_loop(local.run, waiting)
