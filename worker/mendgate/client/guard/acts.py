"""One guarded call that is not idempotent: find where its act stands, and take it further.

Each step is a turn (`kafka/acts.py`). The first turn is also the claim on the first call, so a call
that works costs one claim and one answer. Later calls are claimed just as a worker claims them, so
a retry that a person asks for is made once, by whichever of the two comes first.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from mendgate.client.guard.driving import Driver, Standing
from mendgate.client.scan import records_of
from mendgate.gate.copies import copy_names
from mendgate.kafka.acts import Act, ActLog
from mendgate.kafka.cancelling import cancel_calls
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.erasures import Erasures
from mendgate.records.claims import CLOCK_MARGIN, ClaimAnswer, Turn, act_id, began, has_arguments
from mendgate.records.erasure import argument_key, key_digest
from mendgate.records.failure import PINNED, ToolFailure
from mendgate.records.names import Route
from mendgate.records.reading import validate
from mendgate.records.resolution import Resolution
from mendgate.records.result import Result
from mendgate.records.topology import OUTCOME_DAYS, REPAIR, STATE
from mendgate.repairers.call_task import key_for
from mendgate.repairers.claimed import GONE, Claims, last_claimed, unused_answer
from mendgate.repairers.due import DueRepair, Entry
from mendgate.values.exact import Json, dumps, fingerprint
from mendgate.values.times import read_time

_STORED = ("id", "decision", "value", "failure")
_MAY_HAVE_ACTED = "It may have taken effect, so do not make it again."


@dataclass
class Acting(Driver):
    cluster: Cluster
    log: ActLog
    erasures: Callable[[], Erasures]

    def __post_init__(self) -> None:
        self._claims = Claims(self.log, self.policy, self.erasures)

    def attempt(self, retry: Result) -> Entry:
        failure, arguments = _call_of(retry["failure"]), retry["arguments"]
        key = key_for(retry["id"], failure, arguments)

        def call() -> Entry:
            return self.calling.call(arguments, key) | {"arguments": arguments}

        return self._claims.attempt(DueRepair(retry, failure), call, time.time())

    def settle(self, name: str, instead: Entry | None = None) -> Standing | Entry:
        """Where the act stands, or the entry of a first call that worked.

        `instead` takes the place of a first call.
        """
        calling, seen = self.calling, None
        found: Standing | Entry | None
        while True:
            act = self.log.act(name, calling.check)
            if act is None or act.is_over(time.time()):
                found = self._open(name, act, instead)
            elif erasure := self.erasures().latest().of(act.id, act.id.encode()):
                # It stays as it stands, so it is remembered for as long as it would have been.
                why = f"{erasure['by']} has erased the record of this call. {_MAY_HAVE_ACTED}"
                return Standing(ending="rejected", result=_telling(act.id, why), no_effect=False)
            elif has_arguments(act.id, calling.identity):
                # A refusal that came while this caller waited is its answer too.
                is_news = act.is_answered and seen not in (None, act.at)
                found = self._go_on(name, act, is_news=is_news)
            elif self._is_being_decided(act, last := self.log.standing(act)):
                found = None
            elif last and self._had_no_effect(act, last):
                found = self._open(name, act, instead)
            else:
                return self._conflict(act)
            if found:
                return found
            seen = act.at if act else -1

    def _open(self, name: str, last: Act | None, instead: Entry | None) -> Entry | None:
        calling = self.calling
        failure_id = act_id(name, calling.identity, time.time())
        failure = _call_of(document := calling.failure(failure_id, {}))
        call = partial(
            calling.call, calling.arguments, key_for(failure_id, failure, calling.arguments)
        )
        answer = unused_answer({}) | {"act": failure_id, "until": 0}
        names = copy_names(failure_id, failure, 0)
        keys = (key_digest(argument_key(key, calling.arguments[key])) for key in calling.tool.key)
        turn = _turn_after(last) | {"keys": [*filter(None, keys)]}
        with self.log.claiming(failure_id, names, answer, turn) as has_turn:
            if not has_turn:
                return None
            calling.check()
            del answer["until"]  # Whatever is raised from here on, the act is remembered.
            entry = self._claims.call(answer, document, lambda: instead or call())
            if "result" in answer["attempt"]:
                answer["until"] = self._until()
        return entry if calling.has_worked else None

    def _go_on(self, name: str, act: Act, *, is_news: bool) -> Standing | Entry | None:
        found: Any = last["attempt"] if (last := self.log.standing(act)) else GONE
        if "ending" not in found:
            if "result" in found:
                return cast(Entry, found)
            document = self.calling.failure(act.id, found)
            return self._step(act, lambda: self.drive(dumps(document)))
        standing: Standing = found
        if standing["ending"] == "failed" and not is_news:
            retry, own = found["result"], {"arguments": self.calling.arguments}
            retry |= {**own, "failure": retry["failure"] | own}
            return self._step(act, lambda: self.after(retry))
        if standing["ending"] == "held" and (decided := self._resolution(act, standing)):
            has_expired = read_time(decided["time"]) < time.time() - OUTCOME_DAYS * 86_400
            if has_expired and decided["sent_to"] == Route.REPAIRED:
                return self._open(name, act, None)
            return self._step(act, lambda: self._as_decided(standing, decided))
        return standing

    def _step(self, act: Act, work: Callable[[], Standing]) -> Standing | None:
        """None if another process has the turn. If the work raises, the act stands as it did."""
        answer = unused_answer({}) | {"act": act.id}
        with self.log.claiming(act.id, [], answer, _turn_after(act)) as has_turn:
            if not has_turn:
                return None
            answer["attempt"] = self._stored(standing := work())
            if standing["ending"] != "held":
                answer["until"] = self._until()
        return standing

    def _stored(self, standing: Standing) -> Entry:
        """Without the arguments, which whoever takes the act further has in hand."""
        stored: Entry = dict(standing)
        result = {name: value for name, value in standing["result"].items() if name in _STORED}
        if document := standing["result"].get("failure"):
            if standing["no_effect"] and "next_call" not in standing:
                number = last_claimed(failure := _call_of(document))[0] + 1
                stored["next_call"] = copy_names(standing["result"]["id"], failure, number)
            history = [*map(_without_arguments, document.get("history") or ())]
            result["failure"] = _without_arguments(document) | {"history": history}
        if not self.policy.terms_named(None, self.calling.tool.name).payload_in_audit:
            result["decision"] = {**standing["result"]["decision"], "recommended_next_steps": []}
        return stored | {"result": result}

    def _resolution(self, act: Act, standing: Standing) -> Resolution | None:
        """A person's latest action on the act, if it is news."""
        found = records_of(self.cluster, STATE, act.id, began(act.id) or 0)
        since = standing.get("resolved", "")
        news = [one for one in found if one["time"] > since and "copy_sent_to" not in one]
        return cast(Resolution, news[-1]) if news else None

    def _as_decided(self, standing: Standing, decided: Resolution) -> Standing:
        """It stays held if what the person sent has expired, as nothing else records it."""
        when, sent_to = decided["time"], decided["sent_to"]

        def sent(topic: str) -> list[Json]:
            return records_of(self.cluster, topic, decided["id"], read_time(when) - CLOCK_MARGIN)

        if sent_to is None:
            why = f"{decided['by']} has rejected this call, so do not make it again."
            result = _telling(decided["id"], f"{why} {decided['note'] or ''}".strip())
            no_effect = self._still_no_effect(standing)
            return Standing(ending="rejected", result=result, no_effect=no_effect, resolved=when)
        if repaired := sent(Route.REPAIRED):
            return Standing(ending="done", result=repaired[0], no_effect=False, resolved=when)
        self.is_awaited = True
        for record in sent(sent_to):
            if sent_to == REPAIR and record["history"][-1].get("restart", {}).get("at") == when:
                return self.drive(dumps(record)) | {"resolved": when}
            if sent_to != REPAIR and record.get("resolution", {}).get("time") == when:
                return self.after(record) | {"resolved": when}
        return standing

    def _is_being_decided(self, act: Act, last: ClaimAnswer | None) -> bool:
        """A first call that fails ends its turn, and its caller takes the next to decide on it."""
        if not (last and act.is_answered) or last["attempt"].keys() & {"ending", "result"}:
            return False
        return self.log.goes_on(act, last["token"], self.calling.check)

    def _had_no_effect(self, act: Act, last: ClaimAnswer) -> bool:
        """And never will have: it is cancelled if a person or a frozen guard could still call."""
        standing: Any = last["attempt"]
        if "ending" not in standing:
            return last["refused"] and act.is_answered
        if not self._still_no_effect(standing):
            return False
        may_go_on = standing["ending"] == "held" or not act.is_answered
        return not may_go_on or cancel_calls(self.cluster, act.id)

    def _still_no_effect(self, standing: Standing) -> bool:
        """A worker, or a guard that has lost its turn, may have claimed a call since."""
        return standing["no_effect"] and self.log.holder(standing.get("next_call", [])) is None

    def _conflict(self, act: Act) -> Standing | Entry:
        """An act of its own, which starts out held. A person can still have it called."""
        key = ", ".join(self.calling.tool.key)
        why = f"Not tried: {act.id} has the same {key} and other arguments, and may have acted."
        name = fingerprint([act.id, self.calling.identity])[:24]
        return self.settle(name, {"error_type": PINNED, "error_message": why, "effect": "none"})

    def _until(self) -> int:
        return math.ceil(time.time() + self.calling.tool.remember)


def _telling(failure_id: str, why: str) -> Result:
    """As much of a result as `ToolFailed` needs."""
    return cast(Result, {"id": failure_id, "decision": {"repair_instructions": why}})


def _without_arguments(call: Json) -> Entry:
    return {name: value for name, value in call.items() if not name.endswith("arguments")}


def _turn_after(last: Act | None) -> Turn:
    return {"after": last.at if last else None, "time": int(time.time())}


def _call_of(document: Json) -> ToolFailure:
    return cast(ToolFailure, validate(document))
