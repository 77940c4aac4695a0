"""A field's value as a reviewer reads and types it, and the value that their form makes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from mendgate.operations.actions.drafts import RefusedError
from mendgate.operations.actions.fields import FormField, Offer
from mendgate.operations.actions.typed import for_editing, put, read_date, read_edit, read_number
from mendgate.records.result import ErrorEntry
from mendgate.values.exact import Json, as_text, digest, dumps, loads, same
from mendgate.values.paths import ABSENT, value_at
from mendgate.values.text import count


@dataclass
class Answers:
    value: Json
    errors: list[ErrorEntry] = field(default_factory=list)
    understood: dict[str, str] = field(default_factory=dict)
    """How each typed text was read, by its field's pointer."""


def spelt(value: Json, one: FormField | None = None) -> str:
    """For a person to read. Only a number with decimals is grouped, since 2027 may be a year."""
    if isinstance(value, Decimal):
        grouped = f"{value:,f}" if "." in f"{value:f}" else f"{value:f}"
        has_comma = one and one.convention == ","
        return grouped.translate(str.maketrans(",.", ".,")) if has_comma else grouped
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, list):
        return count(len(value), "item")
    if value is None or value is ABSENT:
        return "No value" if value is None else "Leave it out"
    return as_text(value)


def first_text(one: FormField) -> str:
    """What its input holds at first."""
    if one.doubt or (one.value is None and one.kind != "json"):
        return ""
    return for_editing(one.value) if one.kind in ("choice", "json") else spelt(one.value, one)


def typed_in(one: FormField, form: Mapping[str, str]) -> str | None:
    """None unless the person has changed its input."""
    text = form.get(f"typed:{one.pointer}", first_text(one)).replace("\r\n", "\n")
    return None if text.strip() == first_text(one).strip() else text.strip()


def picked_in(one: FormField, form: Mapping[str, str]) -> list[Json]:
    """The one value that the person chose, or none."""
    options = [*(candidate.value for candidate in one.candidates), *one.blanks]
    return [value for value in options if form.get(f"pick:{one.pointer}") == digest(value)][:1]


def json_changed(offer: Offer, form: Mapping[str, str]) -> bool:
    lines = [text.strip().splitlines() for text in offer.texts]
    return "edited" in form and form["edited"].strip().splitlines() not in lines


def any_changed(offer: Offer, form: Mapping[str, str]) -> bool:
    picks = ((one, value) for one in offer.fields for value in picked_in(one, form))
    return (
        json_changed(offer, form)
        or any(typed_in(one, form) is not None for one in offer.fields)
        or any(one.needs_answer or not same(value, one.value) for one, value in picks)
    )


def answered(offer: Offer, form: Mapping[str, str]) -> Answers:
    """A field that was changed in the JSON editor needs no other answer. Raises RefusedError."""
    named = {name.partition(":")[2] for name in form if name.startswith(("typed:", "pick:"))}
    if offer.obstacle or named - {one.pointer for one in offer.fields}:
        raise RefusedError(offer.obstacle or "Its fields have changed since the page was loaded.")
    is_edited = json_changed(offer, form) or not offer.texts
    answers = Answers(read_edit(form.get("edited", "")) if is_edited else loads(dumps(offer.value)))
    # A list comes before its items.
    for one in sorted(offer.fields, key=lambda one: len(one.path)):
        text, given = typed_in(one, form), picked_in(one, form)
        here = value_at(answers.value, one.path)
        try:
            if text is not None:
                if given:
                    raise RefusedError("You chose one value and typed another. Keep only one.")
                given = [_read(text, one)]
                answers.understood[one.pointer] = _understood(given[0], one)
            if not same(here, one.value):
                if given and (one.needs_answer or text is not None) and not same(given[0], here):
                    raise RefusedError("You also changed this in the JSON or by choosing a list.")
            elif given:
                answers.value = put(answers.value, one.path, given[0])
            elif one.needs_answer or form.get(f"pick:{one.pointer}"):
                raise RefusedError("Choose or give a value." if one.candidates else "Give a value.")
        except RefusedError as error:
            answers.errors.append(ErrorEntry(path=one.pointer, message=str(error)))
    return answers


def _read(text: str, one: FormField) -> Json:
    if not text and one.blanks:
        return one.blanks[0]
    if one.kind in ("number", "integer"):
        return read_number(text, one.convention, whole=one.kind == "integer")
    if one.kind == "date":
        return read_date(text, one.convention).isoformat()
    return text if one.kind == "text" else read_edit(text, "value")


def _understood(value: Json, one: FormField) -> str:
    """In a spelling that has one reading, so that a slip shows before it is sent."""
    if value is None or value is ABSENT:
        return "It will have no value."
    if one.kind == "date":
        day = date.fromisoformat(value)
        return f"Read as {day.day} {day:%B %Y}."
    return f"Read as {as_text(value)}." if one.kind in ("number", "integer") else ""
