"""One guarded call that is not idempotent: find where its act stands, and take it further.

Each step is a turn (`kafka/acts.py`). The first turn is also the claim on the first call, so a call
that works costs one claim and one answer. Later calls are claimed just as a worker claims them, so
a retry that a person asks for is made once, by whichever of the two comes first.
"""

import math
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, cast

from mendgate.client.guard.calling import Calling
from mendgate.client.guard.driving import Driver, Standing
from mendgate.client.guard.held import records_of
from mendgate.gate.copies import copy_names
from mendgate.kafka.acts import Act, ActLog
from mendgate.kafka.cancelling import cancel_calls
from mendgate.kafka.cluster import Cluster
from mendgate.records.claims import CLOCK_MARGIN, Claim, ClaimAnswer, act_id, began, has_arguments
from mendgate.records.failure import PINNED, ToolFailure
from mendgate.records.names import Route
from mendgate.records.reading import validate
from mendgate.records.resolution import Resolution
from mendgate.records.topology import OUTCOME_DAYS, REPAIR, STATE
from mendgate.repairers.call_task import key_for
from mendgate.repairers.claimed import GONE, Claims, is_late, last_claimed
from mendgate.repairers.due import Entry
from mendgate.values.exact import Json, dumps, fingerprint
from mendgate.values.times import read_time


def first_failure(calling: Calling, failure_id: str, entry: Entry) -> dict[str, Json]:
    tool = calling.tool
    return {
        "kind": "tool_call",
        "id": failure_id,
        "tool": tool.name,
        "intent": (tool.function.__doc__ or "").strip().partition("\n")[0] or None,
        "arguments": calling.arguments,
        "idempotent": tool.idempotent,
        "error_message": "",
        **entry,
    }


@dataclass
class Acting:
    cluster: Cluster
    log: ActLog
    claims: Claims
    driver: Driver

    def __post_init__(self) -> None:
        self._calling = self.driver.calling

    def settle(self, name: str, instead: Entry | None = None) -> Standing | Entry:
        """Where the act stands, or the entry of a first call that worked.

        `instead` takes the place of a first call.
        """
        calling, seen = self._calling, None
        found: Standing | Entry | None
        while True:
            act = self.log.act(name, calling.check)
            if act is None or act.is_over(time.time()):
                found = self._open(name, act, instead)
            elif has_arguments(act.id, calling.arguments):
                # A refusal that came while this caller waited is its answer too.
                is_news = act.is_answered and seen not in (None, act.at)
                found = self._go_on(name, act, is_news=is_news)
            elif self._had_no_effect(act):
                found = self._open(name, act, instead)
            else:
                return self._conflict(act)
            if found:
                return found
            seen = act.at if act else -1

    def _open(self, name: str, last: Act | None, instead: Entry | None) -> Entry | None:
        calling, started = self._calling, time.monotonic()
        failure_id = act_id(name, calling.arguments, time.time())
        document = first_failure(calling, failure_id, {})
        failure = cast(ToolFailure, validate(document))
        with self._turn(name, failure_id, last, copy_names(failure_id, failure, 0)) as answer:
            if answer is None or is_late(started):
                return None
            calling.check()
            key = key_for(failure_id, failure, calling.arguments)
            # Whatever is raised from here on, the act is remembered, and its outcome is unknown.
            answer["refused"] = False
            del answer["until"]
            entry = instead or calling.call(calling.arguments, key)
            answer |= self.claims.answer_for(answer["token"], document, entry)
            if "result" in answer["attempt"]:
                answer["until"] = self._until()
        return entry if calling.results else None

    def _go_on(self, name: str, act: Act, *, is_news: bool) -> Standing | Entry | None:
        found: Any = self.log.standing(act) or GONE
        if "ending" not in found:
            if "result" in found:
                return cast(Entry, found)
            document = first_failure(self._calling, act.id, found)
            return self._step(name, act, lambda: self.driver.drive(dumps(document)))
        standing: Standing = found
        if standing["ending"] == "failed" and not is_news:
            return self._step(name, act, lambda: self.driver.after(standing["result"]))
        if standing["ending"] == "held" and (decided := self._resolution(act, standing)):
            has_expired = read_time(decided["time"]) < time.time() - OUTCOME_DAYS * 86_400
            if has_expired and decided["sent_to"] == Route.REPAIRED:
                return self._open(name, act, None)
            return self._step(name, act, lambda: self._as_decided(standing, decided))
        return standing

    def _step(self, name: str, act: Act, work: Callable[[], Standing]) -> Standing | None:
        """None if another process has the turn."""
        with self._turn(name, act.id, act, []) as answer:
            if answer is None:
                return None
            answer["attempt"] = dict(standing := work())
            if standing["ending"] != "held":
                answer["until"] = self._until()
        return standing

    @contextmanager
    def _turn(
        self, name: str, failure_id: str, last: Act | None, names: list[str]
    ) -> Iterator[ClaimAnswer | None]:
        """The answer to fill in. Left as it is, it changes nothing, and forgets a new act."""
        token = uuid.uuid4().hex
        claim = Claim(type="claim", token=token, names=names)
        claim["turn"] = {"after": last.at if last else None, "time": int(time.time())}
        unused = ClaimAnswer(type="answer", token=token, refused=True, attempt={}, act=failure_id)
        if names:
            unused["until"] = 0
        with self.log.claiming(failure_id, claim, unused):
            if not self.log.has_turn(name, token):
                yield None
                return
            try:
                yield (answer := unused.copy())
            finally:
                self.log.record(failure_id, answer)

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
            said = {"repair_instructions": f"{why} {decided['note'] or ''}".strip()}
            result: Any = {"id": decided["id"], "decision": said}
            no_effect = self._still_no_effect(standing)
            return Standing(ending="rejected", result=result, no_effect=no_effect, resolved=when)
        if repaired := sent(Route.REPAIRED):
            return Standing(ending="done", result=repaired[0], no_effect=False, resolved=when)
        self.driver.is_awaited = True
        for record in sent(sent_to):
            if sent_to == REPAIR and record["history"][-1].get("restart", {}).get("at") == when:
                return self.driver.drive(dumps(record)) | {"resolved": when}
            if sent_to != REPAIR and record.get("resolution", {}).get("time") == when:
                return self.driver.after(record) | {"resolved": when}
        return standing

    def _had_no_effect(self, act: Act) -> bool:
        """And never will have: it is cancelled if a person or a frozen guard could still call."""
        standing: Any = self.log.standing(act) or {}
        if "ending" not in standing or not self._still_no_effect(standing):
            return False
        may_go_on = standing["ending"] == "held" or not act.is_answered
        return not may_go_on or cancel_calls(self.cluster, act.id)

    def _still_no_effect(self, standing: Standing) -> bool:
        """A worker, or a guard that has lost its turn, may have claimed a call since."""
        result = standing["result"]
        if not standing["no_effect"] or standing["ending"] == "rejected":
            return standing["no_effect"]
        failure = cast(ToolFailure, validate(result["failure"] or {}))
        next_call = copy_names(result["id"], failure, last_claimed(failure)[0] + 1)
        return self.log.holder(next_call) is None

    def _conflict(self, act: Act) -> Standing | Entry:
        """An act of its own, which starts out held. A person can still have it called."""
        key = ", ".join(self._calling.tool.key)
        why = f"Not tried: {act.id} has the same {key} and other arguments, and may have acted."
        name = fingerprint([act.id, self._calling.arguments])[:24]
        return self.settle(name, {"error_type": PINNED, "error_message": why, "effect": "none"})

    def _until(self) -> int:
        return math.ceil(time.time() + self._calling.tool.remember)
