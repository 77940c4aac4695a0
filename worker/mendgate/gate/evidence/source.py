"""The source of a failure: its prompt without the examples, and its context."""

from datetime import date
from typing import Literal, NamedTuple

from mendgate.gate.evidence.answer import is_whole
from mendgate.gate.evidence.examples import example_turns, without_examples
from mendgate.gate.evidence.fields import Field, field_at
from mendgate.gate.evidence.kinds import Kind, is_phrase, is_sentence, says_nothing
from mendgate.gate.evidence.labels import Labels
from mendgate.gate.evidence.only_figure import Figures
from mendgate.gate.evidence.passage import Habits, Passage
from mendgate.gate.evidence.tables import without_markup
from mendgate.gate.evidence.tokens import UNSPACED, in_plain_forms
from mendgate.gate.lazy import lazy
from mendgate.gate.policy import PolicyTerms
from mendgate.reading.mentions import Mention
from mendgate.records.attachments import UNSENDABLE
from mendgate.records.failure import OutputFailure
from mendgate.records.prompt import Turn, text_of, turns_of
from mendgate.schema import Schema
from mendgate.values.exact import Json, as_text
from mendgate.values.paths import Path, leaves
from mendgate.values.patterns import deferred

_LONGEST_TUPLE = 16
_HARD_FACT = deferred(rf"(?<![^\s{UNSPACED}])[^\s\d@{UNSPACED}]*+[\d@][^\s{UNSPACED}]*+")


class Found(NamedTuple):
    where: Literal["prompt", "context", "output"]
    quote: str
    sure: bool = True
    place: list[int] | None = None


class FailureSource:
    def __init__(self, failure: OutputFailure, schema: Schema, terms: PolicyTerms) -> None:
        self.failure, self.schema, self.terms = failure, schema, terms
        self._all_turns = turns_of(failure.prompt)
        self._examples = example_turns(self._all_turns, schema)
        self.turns = [t for n, t in enumerate(self._all_turns) if n not in self._examples]
        self.examples = [t for n, t in enumerate(self._all_turns) if n in self._examples]
        self._fields: dict[Path, Field] = {}
        self._labels: dict[tuple[Field, Kind, frozenset[str]], Labels] = {}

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
        """Each character has the place that it has in the text of all the turns."""
        return self.passage(self._text)

    @lazy
    def users_part(self) -> Passage:
        if all(turn.role != "system" for turn in self.turns):
            return self.prompt
        return self.passage(self._text_of(without="system"))

    @lazy
    def figures(self) -> Figures:
        return Figures(self.users_part)

    def only_the_system_has(self, value: Json, field: Field) -> bool:
        whole, part = self.prompt, self.users_part
        return part is not whole and whole.holds(value, field) and not part.holds(value, field)

    def passage(self, text: str) -> Passage:
        """A text, read by this source's habits."""
        return Passage(text, self.habits)

    def field(self, path: Path) -> Field:
        """The items of a long list share one."""
        shape = tuple(min(s, _LONGEST_TUPLE) if isinstance(s, int) else s for s in path)
        if shape not in self._fields:
            self._fields[shape] = field_at(shape, self.schema, self.terms)
        return self._fields[shape]

    def labels(self, field: Field, kind: Kind, names: frozenset[str] | None = None) -> Labels:
        key = field, kind, field.names if names is None else names
        if key not in self._labels:
            self._labels[key] = Labels(self.prompt, *key)
        return self._labels[key]

    def find(self, value: Json, field: Field) -> Found | None:
        """The first place that spells the value, preferring one that has no other reading."""
        own, given = (next(p.find(value, field), None) for p in (self.prompt, self._context))
        if given and not (own and own.sure):
            return Found("context", self._context.quote(given), given.sure)
        return self.at(own) if own else None

    def at(self, mention: Mention, passage: Passage | None = None) -> Found:
        """Of a place in the prompt. One in a tool call's arguments is in no turn's text."""
        passage = passage or self.prompt
        place = [passage.as_written(offset) for offset in mention[:2]]
        shown = place[1] <= self._length
        return Found("prompt", passage.quote(mention), mention.sure, place if shown else None)

    def has_the_figures_of(self, text: str, *more: Passage) -> bool:
        """Each number, date and identifier of the text is in the source, or in `more`."""
        own, known = self.passage(text), (self.prompt, self._context, *more)
        figures = [*own.dates, *(mention for mention in own.numbers if not mention.part)]
        found = [m for m in figures if any(passage.mentions_like(m) for passage in known)]
        if {m.start for m in own.dates} - {m.start for m in found if isinstance(m.value, date)}:
            return False
        rest = list(own.text)
        for mention in found:
            rest[mention.start : mention.end] = " " * (mention.end - mention.start)
        codes = _HARD_FACT.findall("".join(rest))
        return all(any(passage.holds(code, Field()) for passage in known) for code in codes)

    def lacks_all_of(self, draft: Json, preamble: str) -> bool:
        """The answer has figures or names, and none is in the source or in the words before it."""
        known = (self.prompt, self._context, self.passage(preamble))
        sought = [
            (value, self.field(path))
            for path, value in leaves(draft)
            if is_whole(value) and not (says_nothing(value) or self.field(path).offers(value))
            if not (isinstance(value, str) and (is_sentence(value) or is_phrase(value)))
        ]
        return bool(sought) and not any(text.holds(*each) for each in sought for text in known)

    def is_an_example(self, text: str) -> bool:
        """The prompt has these words, but only among its examples."""
        return self._with_examples.holds(text, Field()) and not self.prompt.holds(text, Field())

    @lazy
    def _with_examples(self) -> Passage:
        return self.passage("\n".join([text_of(self._all_turns), *_calls_of(self._all_turns)]))

    @lazy
    def _length(self) -> int:
        return len(text_of(self._all_turns))

    @lazy
    def _text(self) -> str:
        return self._text_of(without="")

    def _text_of(self, without: str) -> str:
        texts = [
            "\n" * len(turn.text)
            if number in self._examples or turn.role == without
            else without_markup(without_examples(turn.text, self.schema))
            for number, turn in enumerate(self._all_turns)
        ]
        return "\n".join(filter(None, [*texts, *_calls_of(self.turns)]))

    @lazy
    def habits(self) -> Habits:
        return Habits(in_plain_forms(self._text), self.terms.locale_of(self.failure))

    @lazy
    def _context(self) -> Passage:
        found = (leaf for _, leaf in leaves(self.failure.context or {}) if is_whole(leaf))
        return self.passage("\n".join(map(as_text, found)))


def _calls_of(turns: list[Turn]) -> list[str]:
    return [as_text(arguments) for turn in turns for arguments in turn.calls]
