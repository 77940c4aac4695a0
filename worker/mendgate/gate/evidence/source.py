"""The source of a failure: its prompt without the examples, its context and its first output."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from mendgate.gate.evidence.examples import split_turns, without_examples
from mendgate.gate.evidence.fields import Field, field_at
from mendgate.gate.evidence.labels import Labels
from mendgate.gate.evidence.passage import Habits, Passage
from mendgate.gate.evidence.tokens import in_plain_forms
from mendgate.gate.lazy import lazy
from mendgate.gate.outputs.answers import Answer, is_whole
from mendgate.gate.policy import PolicyTerms
from mendgate.reading.mentions import Mention
from mendgate.records.attachments import UNSENDABLE
from mendgate.records.failure import OutputFailure
from mendgate.records.prompt import Turn, text_of, turns_of
from mendgate.schema import Schema
from mendgate.values.exact import Json, as_text
from mendgate.values.faults import FaultKind
from mendgate.values.paths import Path, leaves
from mendgate.values.patterns import deferred

_LONGEST_TUPLE = 16
_ESCAPE = deferred(r"\\[nrt]")


class Found(NamedTuple):
    where: Literal["prompt", "context", "output"]
    quote: str
    sure: bool = True


class FailureSource:
    def __init__(
        self, failure: OutputFailure, schema: Schema, terms: PolicyTerms, first: Answer
    ) -> None:
        self.failure, self.schema, self.terms, self.first = failure, schema, terms, first
        self.turns, self.examples = split_turns(turns_of(failure.prompt), schema)
        self._fields: dict[Path, Field] = {}
        self._labels: dict[Field, Labels] = {}

    @lazy
    def attachments(self) -> list[Json]:
        return [part for turn in self.turns for part in turn.attachments if part != UNSENDABLE]

    @lazy
    def is_incomplete(self) -> bool:
        """The first model saw an image or a document that no other can be shown."""
        unsendable = any(UNSENDABLE in turn.attachments for turn in self.turns)
        return unsendable or bool(self.failure.attachments_left_out)

    @lazy
    def prompt(self) -> Passage:
        return Passage(self._habits.text, self._habits)

    def passage(self, text: str) -> Passage:
        """Another text, read by this source's habits."""
        return Passage(text, self._habits)

    def field(self, path: Path) -> Field:
        """The items of a long list share one."""
        shape = tuple(min(s, _LONGEST_TUPLE) if isinstance(s, int) else s for s in path)
        if shape not in self._fields:
            self._fields[shape] = field_at(shape, self.schema, self.terms)
        return self._fields[shape]

    def labels(self, field: Field) -> Labels:
        if field not in self._labels:
            self._labels[field] = Labels(self.prompt, field)
        return self._labels[field]

    def find(self, value: Json, field: Field) -> Found | None:
        """The first place that spells the value, preferring one that has no other reading."""
        doubtful = None
        for where, passage in self._passages():
            if mention := next(passage.find(value, field), None):
                if mention.sure:
                    return Found(where, passage.quote(mention))
                doubtful = doubtful or Found(where, passage.quote(mention), sure=False)
        return doubtful

    def mentions_like(self, mention: Mention) -> bool:
        return any(passage.mentions_like(mention) for _, passage in self._passages())

    def is_an_example(self, text: str) -> bool:
        """The prompt has these words, but only among its examples."""
        return self._with_examples.holds(text, Field()) and not self.prompt.holds(text, Field())

    @lazy
    def _with_examples(self) -> Passage:
        return self.passage("\n".join(map(_all_words, [*self.turns, *self.examples])))

    def _passages(self) -> Iterator[tuple[Literal["prompt", "context", "output"], Passage]]:
        yield "prompt", self.prompt
        yield "context", self._context
        yield "output", self._output

    @lazy
    def _habits(self) -> Habits:
        text = "\n".join(without_examples(_all_words(turn), self.schema) for turn in self.turns)
        return Habits(in_plain_forms(text), self.terms.locale_of(self.failure))

    @lazy
    def _context(self) -> Passage:
        return _of_values(self.failure.context or {}, self._habits)

    @lazy
    def _output(self) -> Passage:
        """Without the value that it was cut off in, which would vouch for its own stump."""
        first = self.first
        if first.readable and first.has(FaultKind.CUT_OFF):
            return _of_values(first.draft, self._habits)
        text = _ESCAPE.sub("\n", as_text(self.failure.output))
        return self.passage(text[:-1].rpartition(" ")[0] if first.has(FaultKind.CUT_OFF) else text)


def _all_words(turn: Turn) -> str:
    return text_of([turn, Turn(texts=[as_text(arguments) for arguments in turn.calls])])


def _of_values(value: Json, habits: Habits) -> Passage:
    found = (leaf for _, leaf in leaves(value) if is_whole(leaf))
    return Passage("\n".join(map(as_text, found)), habits)
