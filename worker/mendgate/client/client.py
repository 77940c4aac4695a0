"""The one object that an application holds."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, ParamSpec, Self, TypeVar, Unpack

from mendgate.adapters.tool_errors import read_tool_error
from mendgate.client.arguments import (
    ReviewFilters,
    converted,
    for_asyncio,
    in_seconds,
    require,
    require_seconds,
)
from mendgate.client.belonging import ExpectedSchema
from mendgate.client.failures import (
    Options,
    RepairOptions,
    as_key,
    build_report,
    given,
    in_context,
    json_schema,
    tool_fields,
)
from mendgate.client.guard.guard import Guard
from mendgate.client.guard.tool import Tool
from mendgate.client.handover import handover
from mendgate.client.local import DEFAULT_TIMEOUT, LocalRepair, LocalSetup, cancellable, config_path
from mendgate.client.outcomes import Outcome, SchemaOf, T, Ticket
from mendgate.client.outputs import output_fields, with_attachments_that_fit
from mendgate.client.scan import Outcomes
from mendgate.client.sending import DeliveryError, Sender
from mendgate.client.tickets import StoredTicket, WatchedTicket
from mendgate.client.watching import Watcher
from mendgate.errors import MendgateError
from mendgate.kafka.cluster import Cluster
from mendgate.llm.function import Ask
from mendgate.records.envelope import Outgoing
from mendgate.records.failure import Effect
from mendgate.records.names import Kind
from mendgate.settings import load_settings
from mendgate.settings.plugins import load
from mendgate.waiting import PerProcess

if TYPE_CHECKING:  # Few applications review, so the others do not load it.
    from mendgate.client.reviews import Review
    from mendgate.operations.queues import Queues

_P = ParamSpec("_P")
_R = TypeVar("_R")


class Client:
    """Reports failures and reads their outcomes. Make one for a process, and share it.

    What is not given here comes from `MENDGATE_*` variables and `mendgate.toml`, as it does for
    the commands. `timeout` is the seconds that Kafka has to confirm a report. With
    `keep_attachments`, a prompt's images and documents go into the record, if they fit.
    """

    def __init__(
        self,
        bootstrap: str | None = None,
        *,
        prefix: str | None = None,
        kafka: Mapping[str, Any] | None = None,
        config: str | Path | None = None,
        timeout: float = 30,
        keep_attachments: bool = False,
    ) -> None:
        timeout = converted("timeout", timeout, float, "a number of seconds")
        kafka = converted("kafka", kafka or {}, dict, "a dict")
        oauth_cb = kafka.pop("oauth_cb") if callable(kafka.get("oauth_cb")) else None
        settings = load_settings(
            config_path(config),
            bootstrap=bootstrap,
            topics=None if prefix is None else {"prefix": prefix},
            kafka=kafka or None,
        )
        self._cluster, self._keep_attachments = Cluster(settings, oauth_cb), keep_attachments
        self._sender, self._watcher = Sender(self._cluster, timeout), Watcher(self._cluster)
        self._setup, self._guard = LocalSetup(settings), Guard(self._sender, timeout)
        self._queues = PerProcess(self._open_queues)

    def repair(
        self,
        schema: SchemaOf[T],
        output: Any,
        *,
        ask: Ask | None = None,
        second_ask: Ask | None = None,
        timeout: float | None = DEFAULT_TIMEOUT,
        report: Literal["unrepaired", "all"] = "unrepaired",
        **options: Unpack[RepairOptions],
    ) -> Outcome[T]:
        """`mendgate.repair`, and a failure that ends in no value is reported with its attempts.

        The outcome then has a `ticket`. With `report="all"` every failure is reported.

        Raises what `mendgate.repair` raises, once the failure is reported. Raises DeliveryError
        if Kafka does not take it, unless there is a value to return.
        """
        if report not in ("unrepaired", "all"):
            raise MendgateError(f'report is {report!r}. It must be "unrepaired" or "all".')
        local = LocalRepair(self._setup, schema, output, ask, second_ask, timeout, options)

        def hand_over() -> Ticket[Any] | None:
            if local.stop.is_set():
                return None
            keep = self._keeps_attachments(options)
            return self._send(handover(local, keep_attachments=keep), local.model)

        try:
            outcome = local.run()
        except MendgateError as error:
            try:
                error.ticket = hand_over()
            except DeliveryError as undelivered:
                raise undelivered from error
            error.args = (f'{error} Failure "{local.options["id"]}" is reported to the worker.',)
            raise
        if outcome.status != "repaired":
            return replace(outcome, ticket=hand_over())
        try:
            return replace(outcome, ticket=hand_over()) if report == "all" else outcome
        except MendgateError as error:
            logging.getLogger("mendgate").warning("%s", error)
            kept = error if isinstance(error, DeliveryError) else DeliveryError(str(error))
            return replace(outcome, delivery_error=kept)

    arepair = cancellable(repair)

    def report_output(
        self, schema: SchemaOf[T], output: Any, **options: Unpack[RepairOptions]
    ) -> Ticket[T]:
        """Report a model's output that failed, and return once Kafka has it.

        `schema` is a type that pydantic takes, a JSON Schema or a name in the worker's catalogue.
        `output` is the raw text, the provider's response, or the exception that a library raised.
        `locale` says how the source writes numbers and dates. `tool` names the tool whose
        arguments are the answer, if it is not named after the schema. `call`, an id or an index,
        picks one of several calls. Validators get `validation_context` as `info.context`.

        Raises DeliveryError, or MendgateError if no sound record can be made.
        """
        fields = output_fields(schema, output, options)
        fields = with_attachments_that_fit(fields, keep=self._keeps_attachments(options))
        model = in_context(schema, options.get("validation_context"))
        return self._send(build_report(Kind.OUTPUT, fields, options), model)

    def report_call(
        self,
        tool: Any,
        error: Any,
        *,
        arguments: Any = None,
        idempotent: bool | None = None,
        idempotency_key: str | None = None,
        effect: Effect | None = None,
        intent: str | None = None,
        parameters: type | dict[str, Any] | None = None,
        alternatives: Mapping[str, str | None] | None = None,
        partial_results: Any = None,
        conversation_summary: str | None = None,
        returns: type[T] | None = None,
        **options: Unpack[Options],
    ) -> Ticket[T]:
        """Report a call of a tool that failed, and return once Kafka has it.

        `tool` is its name, or an MCP `Tool`, whose schema and hints are then used.
        `error` is an exception, an HTTP response, a result that reports a failure, or a message.
        `effect` is what you know of whether the call acted, and overrides what the error shows.
        `alternatives` maps other tools to what they offer. `returns` is the result's model.
        `idempotent` defaults to the worker's policy for the tool. `idempotency_key` is the key that
        the call was sent with, and that each retry is to use.

        Raises DeliveryError, or MendgateError if no sound record can be made.
        """
        if effect not in (None, "none", "unknown"):
            raise MendgateError(f'effect is {effect!r}. It must be "none" or "unknown".')
        require("alternatives", alternatives, Mapping, "a dict from tool to description")
        others = [{"tool": name, "description": d} for name, d in (alternatives or {}).items()]
        fields = {
            **tool_fields(tool),
            **read_tool_error(error, sent_key=bool(idempotency_key)),
            **given(
                arguments=arguments,
                effect=effect,
                idempotent=idempotent,
                idempotency_key=idempotency_key,
                intent=intent,
                parameters=None if parameters is None else json_schema(parameters),
                alternatives=others or None,
                conversation_summary=conversation_summary,
                partial_results=partial_results,
            ),
        }
        return self._send(build_report(Kind.TOOL_CALL, fields, options), returns)

    areport_output = for_asyncio(report_output)
    areport_call = for_asyncio(report_call)

    def tool(
        self,
        _bare: None = None,
        /,
        *,
        key: str | Sequence[str] = (),
        idempotent: bool | None = None,
        one_request: bool = False,
        lookup: Callable[..., Any] | None = None,
        remember: float | timedelta = timedelta(hours=24),
        max_wait: float | timedelta = 30,
        name: str | None = None,
        ignore: str | Sequence[str] = (),
    ) -> Callable[[Callable[_P, _R]], Callable[_P, _R]]:
        """Guard a function, plain or async, so that one act is made once by any process.

        `key` names the arguments that make calls one act. With `one_request`, the function's
        errors can prove that it was refused. `lookup` is asked about an unknown outcome. `ignore`
        names arguments that may differ between calls of one act, and are not recorded.

        The function then also raises Held, ToolFailed and DeliveryError.
        """
        if _bare is not None:
            raise MendgateError('Write @client.tool(key=["order_id"]), or pass idempotent=True.')

        def guard(function: Callable[_P, _R]) -> Callable[_P, _R]:
            terms = self._guard.policy.terms_named(None, called := name or function.__name__)
            tool = Tool(
                function,
                called,
                key=[key] if isinstance(key, str) else key,
                idempotent=terms.idempotent and not key if idempotent is None else idempotent,
                one_request=one_request,
                lookup=lookup or (load(terms.lookup) if terms.lookup else None),
                remember=in_seconds("remember", remember),
                max_wait=in_seconds("max_wait", max_wait),
                ignore=[ignore] if isinstance(ignore, str) else ignore,
            )
            return self._guard.wrap(tool)

        return guard

    def ticket(self, id: str, returns: type[T] | None = None) -> Ticket[T]:
        """The ticket with this id, in any process. `returns` is the value's type."""
        return StoredTicket(self._sender, str(id), returns)

    def outcomes(
        self,
        schema: type[T] | None = None,
        *,
        id: str | None = None,
        key: str | bytes | None = None,
        since: datetime | None = None,
        wait: float | None = 0,
        schema_ref: str | None = None,
        validation_context: Any = None,
    ) -> Outcomes[T]:
        """The outcomes that Kafka holds, then those that come within `wait` seconds.

        With a `wait` of None there is no limit. With an `id`, it ends at a final outcome. Without
        one, a `schema` selects its own failures, which go by its name or by `schema_ref`.
        """
        require("since", since, datetime, "a datetime")
        require_seconds("wait", wait)
        start = since.timestamp() if since else None
        name = None if id is None else str(id)
        selects = name is None and (schema is not None or schema_ref)
        models = self._setup.settings.schema_models
        wanted = (
            ExpectedSchema(schema, schema_ref, models, by_key=key is not None) if selects else None
        )
        schema = in_context(schema, validation_context)
        return Outcomes(self._sender, schema, name, as_key(key), start, wait, wanted)

    def reviews(
        self,
        returns: type[T] | None = None,
        *,
        limit: int | None = 50,
        skip: int = 0,
        **filters: Unpack[ReviewFilters],
    ) -> "list[Review[T]]":
        """The open records on `human-review`, oldest first. `returns` is the proposals' type."""
        from mendgate.client.reviews import listed

        return listed(self._queues(), returns, limit, skip, filters)

    def review(
        self, id: str, returns: type[T] | None = None, *, reveal_to: str | None = None
    ) -> "Review[T]":
        """By its id, or a Review's `ref`. `reveal_to` is who sees under its mask, for the audit."""
        from mendgate.client.reviews import found

        return found(self._queues(), str(id), returns, reveal_to)

    areviews, areview = for_asyncio(reviews), for_asyncio(review)

    def close(self) -> None:
        """Release the connections. A ticket's wait, a review or a claim then raises."""
        self._watcher.close()
        self._guard.close()
        if queues := self._queues.close():
            queues.close()
        if model := self._setup.client.close():
            model.close()
        self._sender.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open_queues(self) -> "Queues":
        from mendgate.operations.queues import Queues

        return Queues(self._cluster.settings, self._cluster)

    def _keeps_attachments(self, options: RepairOptions) -> bool:
        keep = options.get("keep_attachments")
        return self._keep_attachments if keep is None else keep

    def _send(self, report: Outgoing, schema: object) -> Ticket[Any]:
        ticket = WatchedTicket[Any](self._sender, self._watcher, report, schema)
        self._sender.send(report)
        return ticket
