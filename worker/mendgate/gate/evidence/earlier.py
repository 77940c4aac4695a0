"""What the answers before an attempt had in a value's place."""

from collections.abc import Iterator, Sequence

from mendgate.gate.evidence.answer import Answer, is_whole
from mendgate.gate.evidence.fields import words_of_name
from mendgate.gate.evidence.kinds import is_sentence, says_nothing
from mendgate.gate.evidence.passage import Passage
from mendgate.gate.evidence.replaced import Fit, fit
from mendgate.gate.evidence.source import FailureSource
from mendgate.gate.evidence.supplies import Origin
from mendgate.gate.evidence.tokens import same_words
from mendgate.gate.lazy import lazy
from mendgate.mending import Gap
from mendgate.mending.outcome import without_gaps
from mendgate.values.exact import Json, as_text, same
from mendgate.values.faults import ErrorCode, FaultKind
from mendgate.values.paths import ABSENT, Path, value_at
from mendgate.values.patterns import deferred

_ENDS = deferred(r"\W*?(?:\Z|```|\n\n)")
_OF_ANY_FIELD = frozenset({"amount", "value"})


class Earlier:
    def __init__(
        self, source: FailureSource, answers: Sequence[Answer], texts: list[Passage], origin: Origin
    ) -> None:
        self._source, self._texts, self._draft = source, texts, answers[-1].draft
        self._answers = answers[: origin.place_in_round]
        self._path, self._value, self._field = origin.path, origin.value, source.field(origin.path)
        self._olds = [value_at(answer.draft, self._path) for answer in self._answers]

    @lazy
    def pressed(self) -> bool:
        """An answer reached the field and gave nothing that would do, or refused the task."""
        return any(map(self._was_pressed, self._answers, self._texts))

    @lazy
    def replaced(self) -> list[Json]:
        """Each whole value that was written here and refused."""
        return [old for some in map(self._refused, self._answers, self._olds) for old in some]

    @lazy
    def fit(self) -> Fit:
        """Only the first answer can vouch for it. What an attempt wrote can speak against it."""
        fits = [self._fit(old) for old in self.replaced]
        if Fit.MISREADS in fits:
            return Fit.MISREADS
        if not self._answers:
            return Fit.OPEN
        path = self._path[:-1] if self._path and isinstance(self._path[-1], int) else self._path
        if is_rearranged(self._answers[0].draft, self._draft, path) or self._is_the_only_tag:
            return Fit.READS
        return min(map(self._fit, self._refused(self._answers[0], self._olds[0])), default=Fit.OPEN)

    @property
    def gave_null(self) -> bool:
        return any(map(says_nothing, self._olds)) or any(
            a.left_unset(self._path) for a in self._answers
        )

    @property
    def was_too_long(self) -> bool:
        most = self._field.longest
        texts = [old for old in self.replaced if isinstance(old, str)]
        return most is not None and bool(texts) and all(len(text) > most for text in texts)

    @property
    def stumps(self) -> list[str]:
        return [old.written for old in self._olds if isinstance(old, Gap) and old.cut]

    @property
    def began_prose(self) -> bool:
        """The first answer had running text here, or was cut off in this very text."""
        begun = any(stump and self._value.startswith(stump) for stump in self.stumps)
        return begun or any(isinstance(old, str) and is_sentence(old) for old in self._olds[:1])

    @property
    def said(self) -> list[str]:
        """The faults that the model was told of."""
        return [fault.message for a in self._answers if (fault := a.faults_at.get(self._path))]

    def _was_pressed(self, answer: Answer, text: Passage) -> bool:
        if not answer.readable:
            if any(fault.code is ErrorCode.REFUSED for fault in answer.faults):
                return True
            never_began = answer.has(FaultKind.CUT_OFF) or not text.text.strip()
            return not (never_began or text.holds(self._value, self._field))
        reached = self._path
        while value_at(answer.draft, reached) is ABSENT:
            reached = reached[:-1]
        old = value_at(answer.draft, reached)
        if isinstance(old, Gap):
            return not old.cut
        return reached not in answer.mended.unclosed or answer.left_unset(self._path)

    def _refused(self, answer: Answer, old: Json) -> Iterator[Json]:
        path = self._path
        if isinstance(old, Gap):
            yield from () if old.cut else [old.written]
        elif old is ABSENT:  # It may have been given under a key that says no more than its own.
            parent, own = value_at(answer.draft, path[:-1]), self._field.own_words
            for key in parent if path and isinstance(parent, dict) else ():
                is_alike = set(words_of_name(key)) ^ own <= _OF_ANY_FIELD
                if is_alike and answer.blames((*path[:-1], key)) and is_whole(parent[key]):
                    yield parent[key]
        elif answer.blames(path) or not answer.is_open(path):
            yield old

    def _fit(self, old: Json) -> Fit:
        if isinstance(old, dict | list) and old:
            return Fit.MISREADS if says_nothing(self._value) else Fit.OPEN
        return fit(self._value, self._source.passage(as_text(old)), self._field)

    @property
    def _is_the_only_tag(self) -> bool:
        """The first answer left out a union's tag, and its other fields fit one branch alone."""
        holder, choices = self._path[:-1], self._field.choices
        old = value_at(self._answers[0].draft, holder)
        if not (choices and self.pressed and isinstance(old, dict) and self._olds[0] is ABSENT):
            return False
        place = self._source.schema.place_of(without_gaps(self._draft), holder)
        if not place or len(place.admitting("object")) < 2 or old != without_gaps(old):
            return False
        fitting = [choice for choice in choices if place.accepts({**old, self._path[-1]: choice})]
        return bool(fitting) and all(same(choice, self._value) for choice in fitting)


def is_rearranged(before: Json, after: Json, path: Path) -> bool:
    """A list has become one text of the same words, or one text a list."""
    old, new = value_at(before, path), value_at(after, path)
    if {type(old), type(new)} != {list, str}:
        return False
    items, text = (old, new) if isinstance(old, list) else (new, old)
    return set(map(type, items)) == {str} and same_words(" ".join(items), text)


def restated_fields(answer: Answer, text: Passage, draft: Json) -> Iterator[Path]:
    """The fields that a text of broken syntax has word for word, each up to the next one's name."""
    if not answer.has(FaultKind.SYNTAX) or answer.has(FaultKind.CUT_OFF):
        return
    fields = [((key,), key, value) for key, value in draft.items()] if type(draft) is dict else []
    parts = fields or [((), "", draft)]
    for (path, key, value), following in zip(parts, [*parts[1:], None], strict=True):
        for written in (as_text([value]), repr([value])):
            places = text.tokens.find(f"{key} {written} {following[1] if following else ''}")
            if any(following or _ENDS.match(text.text, place.end) for place in places):
                yield path
