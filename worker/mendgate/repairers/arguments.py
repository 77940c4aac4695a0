"""Ask a model for a call's faulted arguments. They are a request, so they need no source."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from mendgate.deciding.decider import Decider
from mendgate.gate.evidence.answer import Answer
from mendgate.gate.instructions import fault_lines
from mendgate.gate.tools.case import partial_results
from mendgate.gate.tools.pins import Pins
from mendgate.llm.chat import Completion, LlmError
from mendgate.llm.client import LlmClient
from mendgate.llm.prompts import load_prompt
from mendgate.mending import Mended, mend
from mendgate.records.failure import NO_CORRECTION, ToolFailure
from mendgate.records.names import UnusableError
from mendgate.repairers.call_task import are_at_fault, pins_of
from mendgate.repairers.due import DueRepair, Entry
from mendgate.repairers.merge import Merge, UnfinishedError
from mendgate.repairers.request import Question, fields_at_fault, reply_schema
from mendgate.schema import compile_parameters
from mendgate.values.exact import Json, dumps
from mendgate.values.faults import Fault, FaultKind
from mendgate.values.limits import TooLargeError
from mendgate.values.paths import Path, leaves


class ArgumentRepairer:
    def __init__(self, decider: Decider, chat: LlmClient) -> None:
        self._decider, self._settings, self.chat = decider, decider.settings, chat
        self._prompt = load_prompt("repair-arguments", self._settings.prompts)

    def pins_if_asked(self, due: DueRepair) -> Pins | None:
        """None unless this attempt is the model's."""
        if not isinstance(failure := due.failure, ToolFailure):
            return None
        pins = pins_of(due.result, failure, self._settings.policy.terms_for(failure))
        return pins if pins.terms.send_to_model and are_at_fault(pins, pins.arguments) else None

    def attempt(self, due: DueRepair, call: Callable[[DueRepair], Entry]) -> Entry:
        """Only an idempotent call goes ahead with what the model gives."""
        if (pins := self.pins_if_asked(due)) is None:
            return call(due)
        terms, result = pins.terms, due.result
        model = due.model(terms, self._settings.model)
        entry: Entry = {"model": model, "prompt_version": self._prompt.version}
        try:
            (question,) = self._decider.run([partial(_question, pins, result["attempts"])])
            entry["recovery_prompt_used"] = f"{self._prompt.text}\n\n{question.text}"
            reply = self.chat.ask(question.to(model, self._prompt.text))
            entry |= {"model": reply.model or model, "usage": reply.usage}
            entry["raw_response"] = reply.refusal or reply.text
            (better,) = self._decider.run([partial(_corrected, pins, reply)])
        except (LlmError, TooLargeError, UnusableError) as error:
            return entry | _no_call(f"The model gave no arguments: {error}")
        if better is None:
            return entry | _no_call("The model gave no other arguments that are valid and allowed.")
        if not terms.is_idempotent(pins.failure):
            return entry | {"proposed_arguments": better}
        return entry | call(replace(due, result={**result, "arguments": better}))


def _no_call(why: str) -> Entry:
    return {"error_type": NO_CORRECTION, "error_message": why}


def _question(pins: Pins, attempt: int, _: object) -> Question:
    """Each attempt tells more: first the error, then every call so far, then the conversation."""
    failure, answer = pins.failure, _faulted(pins, {})
    known = {"tool": failure.tool, "intent": failure.intent, "parameters": failure.parameters}
    facts = {"arguments": pins.arguments, "error": pins.complaint}
    facts["faults"] = fault_lines(answer.mended.errors) or None
    if attempt > 1:
        told = {"arguments", "status", "error_type", "error_message", "raw_response"}
        attempts = (failure, *(failure.history or ()))
        facts["attempts"] = [each.model_dump(include=told, exclude_none=True) for each in attempts]
    if attempt > 2:
        facts["conversation"] = failure.conversation_summary
        facts["partial_results"] = partial_results(failure)
    schema = compile_parameters(failure.parameters or True)
    fields: list[Path] = [(name,) for name in fields_at_fault(schema, answer) or ()]
    reply = reply_schema(schema, fields) if fields else None
    return Question(dumps(known).decode(), [], facts, None, None, fields or None, reply)


def _corrected(pins: Pins, reply: Completion, _: object) -> Json:
    """The arguments with the reply merged in, or None unless they are new, valid and allowed."""
    read = mend(reply.text, True, finish_reason=reply.finish_reason, is_request=True)
    if not (read.ok and isinstance(said := read.draft, dict)):
        return None
    answer = _faulted(pins, said)
    offered = Mended({name: value for name, value in said.items() if value is not None})
    try:
        merged = Merge(answer, offered).value()
    except UnfinishedError:
        return None
    for name in said.keys() - offered.draft.keys():
        if answer.blames((name,)) and isinstance(merged, dict):
            merged.pop(name, None)
    checked = mend(merged, compile_parameters(pins.failure.parameters or True), is_request=True)
    if not checked.ok or are_at_fault(pins, checked.value) or pins.broken_by(checked.value):
        return None
    return checked.value


def _faulted(pins: Pins, reply: dict[str, Json]) -> Answer:
    """The error may blame an argument that only the reply has. If it blames none, all are."""
    parameters = compile_parameters(pins.failure.parameters or True)
    read = mend(pins.arguments, parameters, tool=pins.failure.tool, is_request=True)
    paths = [path for path, _ in (*leaves(read.draft), *leaves(reply)) if path]
    blamed = [p[:n] for p in paths for n in range(1, len(p) + 1) if pins.is_free(p[:n])]
    errors = [e for e in read.errors if e.path or not isinstance(read.draft, dict)]
    places = blamed if blamed or errors else [path[:1] for path in paths]
    faults = [Fault(FaultKind.REPORTED, place, "", "") for place in dict.fromkeys(places)]
    return Answer(pins.arguments, read, (*faults, *errors), 0)
