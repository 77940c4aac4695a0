"""Take a failed call through the gate, in this process, until it ends or needs someone else."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, NotRequired, TypedDict, cast

from mendgate.catalogue.folder import FolderCatalogue
from mendgate.client.guard.calling import FOR_THE_AGENT, Calling
from mendgate.client.guard.tool import Tool
from mendgate.gate.decide import Decided, conclude, decide
from mendgate.gate.policy import Policy
from mendgate.gate.tools.case import CallCase
from mendgate.gate.tools.codes import Cause, status_code
from mendgate.gate.tools.decision import decide_call
from mendgate.gate.tools.ways_back import ways_back
from mendgate.records.envelope import Incoming
from mendgate.records.failure import CANCELLED, PINNED, UNRECORDABLE, ToolFailure
from mendgate.records.names import Action, Category, Reason, Route
from mendgate.records.result import Result, ToolDecision
from mendgate.repairers.due import Entry, with_entry
from mendgate.repairers.lookup import look_up

AGENT_RULE = "agent"


class Standing(TypedDict):
    """Where an act stands. Its turn's answer keeps this on `repair-claims`."""

    ending: Literal["done", "failed", "held", "rejected"]
    """`failed` had no effect, and is the agent's to correct."""
    result: Result
    no_effect: bool
    next_call: NotRequired[list[str]]
    """Once it is stored: the names of the claim that would make `no_effect` untrue."""
    resolved: NotRequired[str]
    """The time of the last action of a person's that it has taken in."""


@dataclass
class Driver:
    """As it is, it makes the calls of an idempotent tool, which need no claim."""

    calling: Calling
    policy: Policy
    lookup_timeout: float
    publish: Callable[[Decided, bool], None]
    """Writes the audit entry and, if told to, the outcome."""
    is_awaited: bool = field(default=False, init=False)
    """A ticket may wait for it. Otherwise only the caller needs a result, and has it in hand."""

    def attempt(self, retry: Result) -> Entry:
        return self.calling.call(self.calling.arguments, self.calling.key)

    def after(self, retry: Result, entry: Entry | None = None) -> Standing:
        """Go on from a REPAIR, with the attempt that it asks for."""
        return self.drive(with_entry(retry["failure"], entry or self.attempt(retry)))

    def drive(self, value: bytes | None) -> Standing:
        calling, tool, waited = self.calling, self.calling.tool, 0
        while True:
            calling.check()
            subject = (decided := self._decide(value)).subject
            if not isinstance(subject.failure, ToolFailure):  # The record cannot be used.
                self.publish(decided, True)
                return Standing(ending="held", result=decided.result, no_effect=False)
            case = CallCase(subject.failure, None, subject.terms, subject.budget, subject.now)
            if entry := self._looked_up(decided, case):
                value = with_entry(subject.document, entry)
                continue
            if _is_for_the_agent(case) and not self.is_awaited:
                self.publish(decided := _to_the_agent(decided), False)
                return Standing(ending="failed", result=decided.result, no_effect=True)
            if decided.result["route"] != Route.REPAIR_RETRY:
                return self._ended(decided, case)
            if (waited := waited + decided.ruling.wait) > tool.max_wait:
                return self._ended(_out_of_time(decided, case, tool.max_wait), case)
            self.publish(decided, False)
            calling.stop.sleep(decided.ruling.wait)
            value = with_entry(decided.result["failure"], self.attempt(decided.result))

    def _decide(self, value: bytes | None) -> Decided:
        policy, catalogue = self.policy, FolderCatalogue(None)
        decided = decide(Incoming(value), policy=policy, catalogue=catalogue, now=time.time())
        decided.subject.record.key = decided.result["id"].encode()
        return decided

    def _looked_up(self, decided: Decided, case: CallCase) -> Entry | None:
        """Each call is looked up once. An async lookup runs on the caller's loop."""
        calling, lookup = self.calling, self.calling.tool.lookup
        if not (lookup and case.unsafe_to_repeat) or case.succeeded or case.latest.lookup:
            return None
        return look_up(
            lambda task: calling.stop.awaited(lookup(task)), decided, self.lookup_timeout
        )

    def _ended(self, decided: Decided, case: CallCase) -> Standing:
        result, done = decided.result, decided.result["route"] == Route.REPAIRED
        _reword(decided, case, self.calling.tool)
        self.publish(decided, self.is_awaited or not done)
        no_effect = case.in_doubt is None
        return Standing(ending="done" if done else "held", result=result, no_effect=no_effect)


def _reword(decided: Decided, case: CallCase, tool: Tool) -> None:
    """The gate speaks of reports and repairers, where this user has a decorator."""
    decision, latest = cast(ToolDecision, decided.result["decision"]), case.latest.outcome
    if latest.error_type == PINNED:
        decision["failure_summary"] = latest.error_message or ""
    elif case.unsafe_to_repeat and not case.succeeded:
        theirs = [*ways_back(case, decided.ruling)]
        steps = [step for step in decision["recommended_next_steps"] if step not in theirs]
        steps.append(f"If calling {tool.name} twice does no harm, guard it with idempotent=True.")
        own = [f"If {tool.name} makes only one request, guard it with one_request=True."]
        decision["recommended_next_steps"] = steps + (theirs[1:] if tool.one_request else own)


def _is_for_the_agent(case: CallCase) -> bool:
    """A refusal that other arguments can answer. No arguments fix credentials or a quota."""
    diagnosis, outcome = case.diagnosis, case.latest.outcome
    if case.succeeded or case.unsafe_to_repeat or not case.budget.remains:
        return False
    if diagnosis.cause is Cause.DENIED:
        return status_code(outcome.status) == "402" or outcome.error_type == FOR_THE_AGENT
    if diagnosis.category is Category.UNKNOWN and not diagnosis.argument_fault:
        # Nothing says that it will pass, and one retry has shown that it does not.
        return any(
            call.outcome.error_message == outcome.error_message for call in case.calls[-2:-1]
        )
    is_final = diagnosis.argument_fault or diagnosis.category is Category.PERMANENT
    return is_final and outcome.error_type not in (CANCELLED, PINNED, UNRECORDABLE)


def _to_the_agent(decided: Decided) -> Decided:
    """A REPAIR whose repairer is the agent, whatever the risk: no call follows unless it asks."""
    result, said = decided.result, decided.subject.failure
    assert isinstance(said, ToolFailure)
    error = (said, *(entry for entry in said.history or () if not entry.lookup))[-1].error_message
    advice = f"{said.tool} failed: {error}\nChange the arguments, or give up."
    decision = {
        **result["decision"],
        "decision": Action.REPAIR,
        "reason_code": Reason.INVALID_ARGUMENTS,
        "repair_instructions": advice,
    }
    attempts = decided.subject.budget.spent + 1
    changed = {
        "route": Route.REPAIR_RETRY,
        "decision": decision,
        "attempts": attempts,
        "arguments": said.arguments,
        "recommended_recipient": None,
        "failure": {**(result["failure"] or {}), "attempts": attempts},
    }
    ruling = replace(decided.ruling, rule=AGENT_RULE, wait=0)
    return replace(decided, ruling=ruling, result=cast(Result, {**result, **changed}))


def _out_of_time(decided: Decided, case: CallCase, max_wait: float) -> Decided:
    subject = decided.subject
    subject.budget = replace(subject.budget, closed=f"its caller waits {max_wait:g} s at most")
    ruling = decide_call(case.failure, None, subject.terms, subject.budget, subject.now)
    return conclude(subject, ruling)
