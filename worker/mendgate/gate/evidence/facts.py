"""The facts about one value that an attempt supplied, which the rows of evidence ask for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto

from mendgate.gate.evidence.fields import Field
from mendgate.gate.evidence.passage import meaning
from mendgate.gate.evidence.prose import facts_are_in, is_sentence
from mendgate.gate.evidence.replaced import Fit, fit, is_nothing, says_nothing
from mendgate.gate.evidence.source import FailureSource, Found
from mendgate.gate.evidence.tokens import same_words
from mendgate.gate.lazy import lazy
from mendgate.gate.outputs.answers import Answer, declines, is_whole
from mendgate.mending import Gap
from mendgate.values.exact import Json, as_text, same
from mendgate.values.faults import FaultKind
from mendgate.values.paths import ABSENT, Path, leaves, value_at


class Second(Enum):
    NOT_MADE = auto()
    AGREES = auto()
    DIFFERS = auto()


class AnswerFacts:
    """What is known of the whole answer that the values belong to."""

    def __init__(self, source: FailureSource, draft: Json) -> None:
        self.source, self.draft = source, draft

    @lazy
    def names(self) -> Counter[str]:
        return Counter(self.source.field(path).name for path, _ in leaves(self.draft))

    @lazy
    def garbled_output(self) -> str:
        """The first output without its layout, if it had no single reading."""
        first = self.source.first
        garbled = first.has(FaultKind.SYNTAX) or first.has(FaultKind.AMBIGUOUS)
        return "".join(as_text(first.text).lower().replace("'", '"').split()) if garbled else ""

    @lazy
    def is_from_attachments(self) -> bool:
        """The prompt's words lack most of the answer, so the document must be what is attached."""
        source = self.source
        if not source.attachments:
            return False
        fields = ((value, source.field(path)) for path, value in leaves(self.draft))
        spelt = [
            source.prompt.holds(value, field)
            for value, field in fields
            if is_whole(value) and not is_nothing(value) and not field.offers(value)
        ]
        return 2 * sum(spelt) <= len(spelt)


class ValueFacts:
    def __init__(
        self, whole: AnswerFacts, path: Path, value: Json, origin: Answer, before: Sequence[Answer]
    ) -> None:
        self.path, self.value, self.field = path, value, whole.source.field(path)
        self._whole, self._source, self._origin, self._before = whole, whole.source, origin, before

    @lazy
    def second_value(self) -> Json:
        """ABSENT if the second reading gives none."""
        value = value_at(self._origin.second, self.path)
        return value if is_whole(value) and not declines(value) else ABSENT

    @lazy
    def second(self) -> Second:
        if not self._origin.was_read_twice:
            return Second.NOT_MADE
        if self._agrees_with(self.second_value):
            return Second.AGREES
        if not self._is_prose:
            return Second.DIFFERS
        # Prose is not compared, nor is the number of sentences in a list of them.
        holder = self.path[:-1] if self.path and isinstance(self.path[-1], int) else self.path
        other = value_at(self._origin.second, holder)
        gave_some = is_whole(other) and not is_nothing(other) and not declines(other)
        return Second.NOT_MADE if gave_some else Second.DIFFERS

    @lazy
    def second_found(self) -> Found | None:
        return self._source.find(self.second_value, self.field)

    @lazy
    def fit(self) -> Fit:
        """How it stands to what was written in its place."""
        return self._fit(self.field)

    @property
    def would_fit_if_derived(self) -> bool:
        return self._fit(replace(self.field, derived=True)) is not Fit.MISREADS

    def _fit(self, field: Field) -> Fit:
        olds = self._replaced
        if is_nothing(self.value) and any(not isinstance(old, str) for old in olds):
            return Fit.MISREADS
        texts = (self._source.passage(old) for old in olds if isinstance(old, str))
        fits = [fit(self.value, text, field) for text in texts]
        return max(fits, key=lambda found: found.value, default=Fit.FITS)

    @property
    def replaced(self) -> Json:
        return self._replaced[0]

    @lazy
    def found(self) -> Found | None:
        """Where the source spells it."""
        if is_nothing(self.value) or isinstance(self.value, bool):
            return self.tied or self._literal
        found = self.tied or self._source.find(self.value, self.field)
        picked = found and found.where == "output" and self.fit is Fit.PICKS
        return found._replace(sure=False) if found and picked else found

    @lazy
    def tied(self) -> Found | None:
        source = self._source
        if same(value_at(source.failure.context, self.path), self.value):
            return Found("context", as_text(self.value)[:200])
        if is_nothing(self.value) or not self._has_its_own_name:
            return None
        place = source.labels(self.field).tie(self.value)
        if not (place and place.sure):
            return None
        spelt = self.field.offers(self.value) or source.prompt.holds(self.value, self.field)
        return Found("prompt", source.prompt.quote(place)) if spelt else None

    @lazy
    def rival(self) -> Found | None:
        """Where the source gives the field another value."""
        in_a_list = any(isinstance(step, int) for step in self.path)
        if self.field.derived or self.tied or self.value in ("", [], {}):
            return None
        labels = self._source.labels(self.field)
        is_one_of_many = in_a_list or not self._has_its_own_name
        place = (labels.columns if is_one_of_many else labels).rival(self.value)
        return Found("prompt", self._source.prompt.quote(place)) if place else None

    @property
    def needs_no_spelling(self) -> bool:
        return self.field.offers(self.value) or self.field.derived

    @property
    def cannot_be_looked_up(self) -> bool:
        return self.needs_no_spelling or is_nothing(self.value) or self._whole.is_from_attachments

    @property
    def is_composed(self) -> bool:
        """Prose that brings no fact of its own, and is no echo or stump."""
        if not self._is_prose or not (self._source.failure.prompt or self._replaced):
            return False
        olds = [value_at(answer.draft, self.path) for answer in self._before]
        stumps = [old.written for old in olds if isinstance(old, Gap) and old.cut]
        faults = [f.message for a in self._before if (f := a.faults_at.get(self.path))]
        ours = [text.casefold().rstrip(".") for text in (*self.field.descriptions, *faults)]
        echoes = any(" " in text and self.value.casefold().startswith(text) for text in ours)
        if echoes or any(same_words(self.value, stump) for stump in stumps):
            return False
        return not self._source.is_an_example(self.value) and facts_are_in(self._source, self.value)

    def _agrees_with(self, other: Json) -> bool:
        value, field = self.value, self.field
        if is_nothing(value):
            answered = self._origin.second is not ABSENT
            return answered and (other is ABSENT or says_nothing(other))
        if same(value, other):
            return True
        if (meant := meaning(value, field)) is not None:
            return meant == meaning(other, field) or self._is_all_that(other)
        both_text = isinstance(value, str) and isinstance(other, str)
        return both_text and not field.offers(other) and same_words(value, other)

    def _is_all_that(self, other: Json) -> bool:
        """The second reading is this very number or date, in a spelling that the schema refuses."""
        if not isinstance(other, str):
            return False
        text = self._source.passage(other)
        spelt = any(m.sure and not m.part for m in text.find(self.value, self.field))
        return spelt and fit(self.value, text, self.field) is Fit.FITS

    @lazy
    def _is_prose(self) -> bool:
        """A sentence, for a field that the model did not simply leave out."""
        field = self.field
        if not isinstance(self.value, str) or field.has_shape or field.choices:
            return False
        left_out = any(_leaves_out(answer, self.path) for answer in self._before)
        return is_sentence(self.value) and (field.derived or not left_out)

    @property
    def _has_its_own_name(self) -> bool:
        """A label cannot say which of several fields of one name it means."""
        return self._whole.names[self.field.name] == 1

    @lazy
    def _replaced(self) -> list[Json]:
        """What earlier answers had here that was refused, and that said something."""
        olds = [value_at(a.draft, self.path) for a in self._before if _refuses(a, self.path)]
        written = (old.written if isinstance(old, Gap) else old for old in olds)
        return [old for old in written if old is not ABSENT and not says_nothing(old)]

    @property
    def _literal(self) -> Found | None:
        """The first output's own "N/A", or its `null` or `true` in text with no single reading."""
        first = self._source.first
        old = value_at(first.draft, self.path)
        old = old.written if isinstance(old, Gap) and not old.cut else old
        if is_nothing(self.value) and first.blames(self.path) and says_nothing(old):
            return Found("output", as_text(old))
        spellings = (as_text([self.value])[1:-1], str(self.value).lower() or '""')
        key, written = self.field.name.lower(), self._whole.garbled_output
        spelt = any(f"{key}{end}:{text}" in written for text in spellings for end in ('"', ""))
        return Found("output", spellings[0]) if spelt else None


def _refuses(answer: Answer, path: Path) -> bool:
    if answer.blames(path):
        return True
    old = value_at(answer.draft, path)
    return isinstance(old, Gap) and not old.cut


def _leaves_out(answer: Answer, path: Path) -> bool:
    faults = (answer.faults_at.get(path[:n]) for n in range(1, len(path) + 1))
    return any(
        fault and fault.kind is FaultKind.MISSING and fault.path[:-1] not in answer.mended.unclosed
        for fault in faults
    )
