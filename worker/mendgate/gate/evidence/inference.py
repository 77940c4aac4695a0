"""Whether a source could fill a field that is missing, so that asking again is worth a call."""

from mendgate.gate.evidence.fields import Field
from mendgate.gate.evidence.kinds import Kind, is_instruction, kind_of
from mendgate.gate.evidence.source import FailureSource
from mendgate.mending.names import split_name
from mendgate.values.paths import Path
from mendgate.values.patterns import deferred

_SENTENCE = deferred(r"\n|(?<=[.?!:]) ")
_WORD = deferred(r"[^\W_]+")
_ABOUT_A_SCHEMA = "a an the or and of one string number integer boolean true false null json"
_SURELY_A_DOCUMENT = 2000
_DEEPEST = 4


def labels_a_value(source: FailureSource, path: Path) -> bool:
    field = source.field(path)
    kinds = [kind_of(None, field)]
    kinds += [Kind.CODE, Kind.DATE] if kinds == [Kind.TEXT] else []
    cells = (cell for kind in kinds for cell in source.labels(field, kind).within(None))
    if any(cell.firm or cell.exact for cell in cells):
        return True
    inner = field.inner if len(path) < _DEEPEST else ()
    return bool(inner) and all(labels_a_value(source, (*path, name)) for name in inner)


def could_fill(source: FailureSource, path: Path) -> bool:
    """It has a number for a number, a date for a date, or a document for anything else."""
    field, prompt = source.field(path), source.prompt
    if source.attachments or (field.derived and is_a_document(prompt.text, source, field)):
        return True
    if field.takes_dates:
        return bool(prompt.dates)
    if field.takes_numbers and not field.choices:
        return prompt.states_a_number
    return is_a_document(prompt.text, source, field)


def is_a_document(text: str, source: FailureSource, field: Field) -> bool:
    """The text has words beyond a prompt's instructions and the schema's own."""
    if len(text) > _SURELY_A_DOCUMENT:
        return True
    names = [*source.schema.root.declared, *field.labels, *map(str, field.choices)]
    ours = {*_ABOUT_A_SCHEMA.split(), *(word for name in names for word in split_name(name))}
    told = (sentence for sentence in _SENTENCE.split(text) if not is_instruction(sentence))
    theirs = [word for word in _WORD.findall(" ".join(told).lower()) if word not in ours]
    return len("".join(theirs)) >= 6
