"""Repair one output in the application's own process, with the worker's own loop."""

import os
from collections.abc import Callable, Coroutine
from contextvars import ContextVar
from dataclasses import replace
from functools import cached_property, lru_cache, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, Unpack

from mendgate.catalogue import open_catalogue
from mendgate.client.arguments import converted, require_seconds
from mendgate.client.failures import RepairOptions, build_report, id_of, in_context
from mendgate.client.outcomes import Outcome, SchemaOf, T, outcome_here, typed
from mendgate.client.outputs import output_fields, with_attachments_that_fit
from mendgate.deciding.decider import Decider
from mendgate.errors import MendgateError, StoppedError
from mendgate.gate.decide import Catalogue, Decided, GivenSchema
from mendgate.llm.chat import Chat
from mendgate.llm.client import LlmClient
from mendgate.llm.function import Ask, FunctionChat, checked, model_function
from mendgate.records.envelope import Incoming
from mendgate.records.names import Kind
from mendgate.repairers.due import DueRepair, Entry
from mendgate.repairers.judge import Judge
from mendgate.repairers.llm import LlmRepairer
from mendgate.repairers.local_loop import to_the_end
from mendgate.schema import compile_schema
from mendgate.settings import Settings, load_settings
from mendgate.settings.loading import DEFAULT_FILE
from mendgate.values.exact import Json
from mendgate.waiting import PerProcess, Stop

DEFAULT_TIMEOUT = 300

_P = ParamSpec("_P")
_R = TypeVar("_R")
_awaiting = ContextVar[Stop | None]("awaiting", default=None)
"""Of the task that awaits this thread's repair."""


def cancellable(repair: Callable[_P, _R]) -> Callable[_P, Coroutine[Any, Any, _R]]:
    """A repair for asyncio. Once it is cancelled, it starts no request and no report."""

    @wraps(repair)
    async def awaitable(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        def work() -> _R:
            _awaiting.set(stop)
            return repair(*args, **kwargs)

        stop = Stop()
        return await stop.for_task(work)

    awaitable.__name__ = "arepair"
    awaitable.__qualname__ = repair.__qualname__.replace("repair", "arepair")
    return awaitable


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
    setup = _current_setup(config)
    return LocalRepair(setup, schema, output, ask, second_ask, timeout, options).run()


arepair = cancellable(repair)


class RepairTimeoutError(MendgateError, TimeoutError):
    """The time ran out before the failure ended."""


class LocalSetup:
    """What lasts from one repair to the next. Any number of threads may share it."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.client = PerProcess(lambda: LlmClient(settings, patient=False))

    @cached_property
    def catalogue(self) -> Catalogue:
        return open_catalogue(self.settings)


def config_path(config: str | Path | None) -> Path | None:
    return converted("config", config, Path, "the path of a settings file") if config else None


def _current_setup(config: str | Path | None) -> LocalSetup:
    """Settings are read again only when a variable or the file has changed."""
    config = config_path(config)
    variables = tuple((name, os.environ[name]) for name in os.environ if name[:9] == "MENDGATE_")
    try:
        status = Path(config or os.environ.get("MENDGATE_CONFIG") or DEFAULT_FILE).stat()
    except OSError:
        return _setup(config, (os.getpid(), variables))
    return _setup(config, (os.getpid(), variables, status.st_ino, status.st_mtime_ns))


@lru_cache(maxsize=16)
def _setup(config: Path | None, _state: object) -> LocalSetup:
    return LocalSetup(load_settings(config))


class LocalRepair:
    """One failure. It is the loop's repairer too, so that its attempts outlast an exception."""

    def __init__(
        self,
        setup: LocalSetup,
        schema: Any,
        output: Any,
        ask: Ask | None,
        second_ask: Ask | None,
        timeout: float | None,
        options: RepairOptions,
    ) -> None:
        require_seconds("timeout", timeout)
        if timeout is not None and not timeout >= 0:
            raise MendgateError(f"The timeout is {timeout}. It must be 0 or more, or None.")
        self._timeout, self.stop = timeout, _awaiting.get() or Stop()
        self.stop.end_after(timeout)
        _awaiting.set(None)  # An `ask` may make a repair of its own.
        self.model = schema = in_context(schema, options.get("validation_context"))
        self._setup, self._ask, self._second_ask = setup, ask, second_ask
        self.fields = output_fields(schema, output, options)
        fitting = with_attachments_that_fit(self.fields, keep=True)
        first = build_report(Kind.OUTPUT, fitting, options)
        self.options: RepairOptions = {**options, "id": id_of(first)}
        self._record = Incoming(first.value, first.headers, first.key)
        self.history: list[Json] = self.fields["history"] or []
        self.decided: Decided | None = None
        catalogue = setup.catalogue
        if not isinstance(schema, str):
            catalogue = GivenSchema(compile_schema(schema), catalogue)
        self.decider = Decider(setup.settings, catalogue)

    def run(self) -> Outcome[Any]:
        """Raises MendgateError."""
        settings = self._setup.settings
        judge = Judge(self.decider, self._chat(None)) if settings.judge else None
        repairer = self if self._ask or settings.model else None
        try:
            decided = self.decided = to_the_end(self._record, self.decider, repairer, judge)
        except StoppedError:
            late = f"The model has not answered within the timeout of {self._timeout or 0:g} s."
            raise RepairTimeoutError(late) from None
        self.history = (decided.result["failure"] or {}).get("history") or self.history
        outcome = outcome_here(decided.result, self._record.key)
        if outcome.status == "needs-repair":
            fix = "None was made: pass ask=, or set MENDGATE_MODEL_URL and MENDGATE_MODEL."
            return replace(outcome, detail=f"{outcome.detail} {fix}")
        return typed(outcome, self.model)

    def attempt(self, due: DueRepair) -> Entry:
        self.history = due.document.get("history") or []
        chat = self._chat(self._ask and checked(self._ask, "ask"))
        second = None
        if self._second_ask and self._second_ask != self._ask:
            function = checked(self._second_ask, "second_ask")
            second = FunctionChat(function, self.stop, "second_ask")
        entry: Entry = {}
        try:
            return LlmRepairer(self.decider, chat, second).attempt(due, entry)
        finally:
            if entry.keys() & {"model_response", "second_response", "error_type"}:
                self.history = [*self.history, entry]

    def _chat(self, ask: Ask | None) -> Chat:
        settings = self._setup.settings
        if ask or settings.model_function:
            return FunctionChat(ask or model_function(settings), self.stop)
        return self._setup.client().until(self.stop)
