"""The facts about one value that an attempt supplied, which the rows of evidence ask for."""

from collections import Counter
from collections.abc import Sequence
from copy import copy
from decimal import Decimal
from itertools import islice
from typing import Self

from mendgate.gate.evidence.answer import Answer, declines, is_under, is_whole
from mendgate.gate.evidence.cells import Cell
from mendgate.gate.evidence.clauses import is_denied, is_headed_otherwise, stands_free
from mendgate.gate.evidence.earlier import Earlier, restated_fields
from mendgate.gate.evidence.fields import Field
from mendgate.gate.evidence.inference import is_a_document
from mendgate.gate.evidence.items import ItemRows
from mendgate.gate.evidence.kinds import (
    FIGURES,
    Kind,
    is_nothing,
    is_phrase,
    is_sentence,
    kind_of,
    says_nothing,
)
from mendgate.gate.evidence.labels import Labels
from mendgate.gate.evidence.passage import Passage, meaning
from mendgate.gate.evidence.replaced import Fit, fit
from mendgate.gate.evidence.roles import is_contested
from mendgate.gate.evidence.source import FailureSource, Found
from mendgate.gate.evidence.supplies import Origin, second_reading_of, settles
from mendgate.gate.evidence.tables import Span
from mendgate.gate.evidence.tokens import folded, same_words
from mendgate.gate.lazy import lazy
from mendgate.reading.mentions import Mention
from mendgate.reading.units import converted, measure_of
from mendgate.records.names import Risk
from mendgate.records.result import Witness
from mendgate.values.exact import Json, as_text, same
from mendgate.values.paths import ABSENT, Path, leaves, value_at
from mendgate.values.patterns import deferred

_MOST_PLACES = 20
_GOES_ON = deferred(r"[)\"'”]*,? [^\W\d]")


class AnswerFacts:
    """What is known of the whole answer that the values belong to."""

    def __init__(self, source: FailureSource, answers: Sequence[Answer]) -> None:
        self.source, self.answers, self.draft = source, answers, answers[-1].draft
        self.texts = [source.passage(answer.written) for answer in answers[:-1]]
        self._rows: dict[Path, ItemRows] = {}
        self._short_lists: dict[Path, bool] = {}

    def labels(self, field: Field, kind: Kind) -> Labels:
        """A label that fits several fields means none, unless it is the very name of one."""
        called = self._fields_called
        names = field.names if called[field.name] < 2 else ()
        own = frozenset(n for n in names if n == field.name or called[folded(n), kind] < 2)
        return self.source.labels(field, kind, own)

    @lazy
    def _fields_called(self) -> Counter[str | tuple[str, Kind]]:
        """A list's items count once, since each has its own row."""
        shapes = {tuple(s for s in p if isinstance(s, str)): (p, v) for p, v in leaves(self.draft)}
        called: Counter[str | tuple[str, Kind]] = Counter()
        for path, value in shapes.values():
            field = self.source.field(path)
            kind = kind_of(value, field)
            called.update({field.name, *((folded(name), kind) for name in field.names)})
        return called

    @lazy
    def folded_texts(self) -> set[str]:
        return {folded(value) for _, value in leaves(self.answers[0].draft) if type(value) is str}

    @lazy
    def restated(self) -> set[Path]:
        pairs = zip(self.answers, self.texts, strict=False)
        return {path for pair in pairs for path in restated_fields(*pair, self.draft)}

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

    @lazy
    def reads_the_system_message(self) -> bool:
        """The first answer took a value from there, so it holds a document and not only rules."""
        first = self.answers[0]
        return any(
            settles(first, path, value) and self.source.only_the_system_has(value, field)
            for path, value in leaves(first.draft)
            if not (field := self.source.field(path)).offers(value)
        )

    def leaves_items_out(self, path: Path, labels: Labels) -> bool:
        """Of a list of texts, whose one label has more after it."""
        if path not in self._short_lists:
            items, cells = value_at(self.draft, path), labels.within(None)
            own = cells if all(isinstance(step, str) for step in path) else []
            self._short_lists[path] = any(c.exact and c.firm and c.qualifies(items) for c in own)
        return self._short_lists[path]

    def rows(self, path: Path) -> ItemRows:
        if path not in self._rows:
            self._rows[path] = ItemRows(self.source.prompt, value_at(self.draft, path))
        return self._rows[path]


class ValueFacts:
    def __init__(self, whole: AnswerFacts, origin: Origin) -> None:
        self.path, self.value, index = origin
        self._whole, self._source = whole, whole.source
        self.field = whole.source.field(self.path)
        self.kind = kind_of(self.value, self.field)
        self.origin, self.is_original = whole.answers[index], not index
        self.earlier = Earlier(whole.source, whole.answers, whole.texts, origin)
        self.reading = second_reading_of(whole.answers, index)
        self.agreed = bool(self.reading) and self._agrees_with(self.second_value)
        self.backer = self._backer()
        """What makes the second reading a witness, if it agrees."""

    def supposing(self, *, agreed: bool, backer: Witness | None) -> Self:
        other = copy(self)
        other.agreed, other.backer = agreed, backer
        return other

    @lazy
    def second_value(self) -> Json:
        """ABSENT if the second reading gives none."""
        value = value_at(self.reading.second.draft, self.path) if self.reading else ABSENT
        return value if is_whole(value) and not declines(value) else ABSENT

    @property
    def differs(self) -> bool:
        if self.agreed or not self.reading:
            return False
        if not (self.is_composed or (self.is_original and self._is_prose)):
            return True
        # Prose is not compared, nor is the number of sentences in a list of them.
        holder = self.path[:-1] if self.path and isinstance(self.path[-1], int) else self.path
        other = value_at(self.reading.second.draft, holder)
        return not is_whole(other) or says_nothing(other) or declines(other)

    @property
    def is_restated(self) -> bool:
        """Its field is what a text of broken syntax said, word for word."""
        return is_under(self.path, self._whole.restated)

    @lazy
    def found(self) -> Found | None:
        """Where the source spells it."""
        if is_nothing(self.value) or isinstance(self.value, bool):
            return self._tie
        return self._tie or self._source.find(self.value, self.field)

    @property
    def must_be_found(self) -> bool:
        if self.kind is Kind.CHOICE or self.value is None or self.field.derived or self.is_restated:
            return False
        if is_nothing(self.value):
            return self.earlier.pressed
        if not self._source.failure.prompt and self.earlier.fit is Fit.READS:
            return False
        return not (self._whole.is_from_attachments or self._may_be_composed)

    @property
    def tied(self) -> bool:
        return self._counts(self._tie)

    @property
    def witness(self) -> Witness | None:
        if self.tied:
            return "label"
        reads = self.earlier.fit is Fit.READS or (self.earlier.fit is Fit.MAY_READ and self.agreed)
        if reads or self.is_restated:
            return "replaced_text"
        if self._counts(self._only_figure):
            return "only_figure"
        return self.backer if self.agreed else None

    @property
    def is_certain(self) -> bool:
        """Its witness leaves it no second meaning."""
        if self.tied:
            return bool(self._tie and self._tie.sure)
        return self.kind in FIGURES and self.value is not None and self.earlier.fit is Fit.READS

    @lazy
    def tied_otherwise(self) -> Cell | None:
        """A text may well say "never" for false, and "none" for an empty list."""
        value = self.value
        other = None if self._tie or self.field.derived else self._labels.tied(self._cells)
        if not other or value == [] or not other.differs_from(value):
            return None
        return other if not isinstance(value, bool) or other.place_of(not value) else None

    @lazy
    def named_otherwise(self) -> Cell | None:
        return None if self.field.derived else self._labels.other_than(self.value, self._cells)

    @lazy
    def is_of_another_row(self) -> bool:
        n, places = self._item_step, self._places
        if n is None or self.field.derived or self.kind is Kind.CHOICE:
            return False
        is_all = 0 < len(places) < _MOST_PLACES
        return is_all and self._rows.are_anothers(int(self.path[n]), self.path[n + 1 :], places)

    @lazy
    def stops_short(self) -> bool:
        """It is running text that the source's sentence goes on from, and may yet qualify."""
        if not (self.kind is Kind.TEXT and self._places and is_sentence(self.value)):
            return False
        text = self._source.prompt.text
        return all(_GOES_ON.match(text, place.end) for place in self._places)

    @lazy
    def is_unlabelled_text(self) -> bool:
        if self.kind is not Kind.TEXT or says_nothing(self.value) or not self._places:
            return False
        if self._is_from_instructions:
            return False
        if self._item_step == len(self.path) - 1:
            if self._whole.leaves_items_out(self.path[:-1], self._labels):
                return False
        elif any(cell.exact and cell.firm and cell.qualifies(self.value) for cell in self._cells):
            return False
        if any(same_words(self.value, label) for label in self.field.labels):
            return False  # The prompt has the field's name because it asks for the field.
        text, values = self._source.prompt.text, self._whole.folded_texts
        if self.field.role:
            holder = value_at(self._whole.draft, self.path[:-1])
            siblings = [*holder.values()] if isinstance(holder, dict) else []
            if len(self.field.role) == 1 and siblings.count(self.value) > 1:
                return False  # A model that is pressed for the payee takes the payer.
            if is_contested(text, self._places, self.field, values):
                return False
        return stands_free(text, self._places, self.field, self.kind, values)

    @lazy
    def is_composed(self) -> bool:
        """Prose that brings no fact of its own, for a field that the model was not pressed for."""
        unforced = self.field.derived or not self.earlier.pressed or self.earlier.was_too_long
        return unforced and self._may_be_composed

    @lazy
    def _may_be_composed(self) -> bool:
        source, value = self._source, self.value
        if not self._is_prose or not (source.failure.prompt or self.earlier.was_too_long):
            return False
        ours = [
            text.casefold().rstrip(".") for text in (*self.field.descriptions, *self.earlier.said)
        ]
        echoes = any(" " in text and value.casefold().startswith(text) for text in ours)
        if echoes or any(same_words(value, stump) for stump in self.earlier.stumps):
            return False
        own: list[Passage] = [] if source.failure.prompt else self._whole.texts[:1]
        return not source.is_an_example(value) and source.has_the_figures_of(value, *own)

    @lazy
    def _is_prose(self) -> bool:
        """A short phrase may be a thing's name, unless neither reading took it from the source."""
        value, field, other = self.value, self.field, self.second_value
        if not isinstance(value, str) or field.has_shape or field.choices or says_nothing(value):
            return False
        if not (field.takes_prose or self.earlier.began_prose):
            return False
        if is_sentence(value):
            return True
        copied = self._places or (
            isinstance(other, str) and self._source.prompt.holds(other, field)
        )
        return is_phrase(value) and not copied and (bool(self.reading) or value[-1] in ".!?。")

    def _counts(self, place: Found | None) -> bool:
        """A spelling with two readings counts only if the second reading agrees."""
        return place is not None and (place.sure or self.agreed)

    def _backer(self) -> Witness | None:
        source = self._source
        if self.reading and self.reading.is_by_another_model(self.origin):
            return "second_model"
        if source.terms.risk_of(source.failure) is Risk.LOW:
            return "low_risk"
        return "trusted" if self.field.trusted else None

    def _agrees_with(self, other: Json) -> bool:
        value, field = self.value, self.field
        if is_nothing(value):
            answered = self.reading is not None and self.reading.second.draft is not ABSENT
            return answered and (other is ABSENT or says_nothing(other))
        if same(value, other):
            return True
        if (meant := meaning(value, field)) is not None:
            # The second reading may have this very figure, in a spelling that the schema refuses.
            text = self._source.passage(other) if isinstance(other, str) else None
            return meant == meaning(other, field) or bool(
                text and fit(value, text, field) is Fit.READS
            )
        both_text = isinstance(value, str) and isinstance(other, str)
        return both_text and not field.offers(other) and same_words(value, other)

    @lazy
    def _places(self) -> list[Mention]:
        return list(islice(self._source.prompt.find(self.value, self.field), _MOST_PLACES))

    @lazy
    def _tie(self) -> Found | None:
        source = self._source
        if same(value_at(source.failure.context, self.path), self.value):
            return Found("context", as_text(self.value)[:200])
        if is_nothing(self.value) or self._is_from_instructions:
            return None
        place = self._labels.tie(self.value, self._cells)
        text, field = source.prompt.text, self.field
        if not (place and (self.kind is Kind.CHOICE or self._places)):
            return None
        if self._row:
            is_its_own = not self._rows.is_shared(self._row, place)
        else:
            is_its_own = not is_headed_otherwise(text, place, field, self._whole.folded_texts)
        holds = is_its_own and self._is_in_its_currency(place) and not is_denied(text, place, field)
        return source.at(place) if holds else None

    @lazy
    def _is_from_instructions(self) -> bool:
        """A pressed model takes today's date or its employer's name for want of the document's."""
        source = self._source
        if not (source.only_the_system_has(self.value, self.field) and self.earlier.pressed):
            return False
        has_another = source.attachments or is_a_document(
            source.users_part.text.strip(), source, self.field
        )
        return bool(has_another) and not self._whole.reads_the_system_message

    def _is_in_its_currency(self, place: Mention) -> bool:
        """Not so for "88 USD" in an object whose other field says EUR."""
        holder = value_at(self._whole.draft, self.path[:-1])
        texts = holder.values() if place.unit and isinstance(holder, dict) else ()
        named = [t for t in texts if type(t) is str and len(t) == 3 and measure_of(t) == "money"]
        fitting = (converted(Decimal(1), place.unit, currency) for currency in named)
        return measure_of(place.unit) != "money" or not named or any(fitting)

    @lazy
    def _only_figure(self) -> Found | None:
        if self.kind not in FIGURES or self.value is None or self.earlier.gave_null:
            return None
        step = self._item_step
        if step is not None and len(value_at(self._whole.draft, self.path[:step])) > 1:
            return None
        part = self._source.users_part
        place = (
            None if self._source.attachments else self._source.figures.only(self.value, self.field)
        )
        cells = self._source.labels(self.field, self.kind).within(None) if place else ()
        for cell in cells:  # The field's own label may show that there is more to the value.
            has_more = not cell.plain and len(cell.readings) == 1
            if has_more if cell.place_of(self.value) else cell.exact and cell.firm:
                return None
        return self._source.at(place, part) if place else None

    @lazy
    def _labels(self) -> Labels:
        return self._whole.labels(self.field, self.kind)

    @lazy
    def _cells(self) -> list[Cell]:
        """Those that have the field's name on them. An item has none outside its own row."""
        return self._labels.within(self._row) if self._item_step is None or self._row else []

    @lazy
    def _item_step(self) -> int | None:
        return max((n for n, step in enumerate(self.path) if isinstance(step, int)), default=None)

    @lazy
    def _row(self) -> Span | None:
        if (n := self._item_step) is None or n == len(self.path) - 1:
            return None
        return self._rows.row_of(int(self.path[n]), self.path[n + 1 :])

    @lazy
    def _rows(self) -> ItemRows:
        return self._whole.rows(self.path[: self._item_step])
