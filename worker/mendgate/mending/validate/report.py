"""Validate the aligned reading, and write down the outcome with every path in place."""

from collections import defaultdict
from dataclasses import replace

from mendgate.mending.kinds import EditKind
from mendgate.mending.outcome import Edit, Gap, Mended
from mendgate.mending.tree import Flaw, NoAnswerError, Node, Note
from mendgate.mending.validate.damage import without_damage
from mendgate.mending.validate.salvage import whole_fields, whole_items, with_ancestors
from mendgate.schema import Schema
from mendgate.schema.explain import explain
from mendgate.schema.wording import clip
from mendgate.values.exact import Json
from mendgate.values.faults import Fault, FaultKind
from mendgate.values.paths import Path

MAX_EDITS_OF_A_KIND = 20
_EDIT_CHARS = 200
_SUPPLYING = (EditKind.CONTEXT, EditKind.CONST)


def no_answer(why: NoAnswerError, schema: Schema) -> Mended:
    wanted = "one whole JSON answer and nothing else: " + schema.wanted_at(())
    return Mended(errors=(Fault(why.kind, (), why.message, wanted, breach=why.code),))


def refused_for_doubt(mended: Mended, schema: Schema) -> Mended:
    doubt = no_answer(NoAnswerError(FaultKind.AMBIGUOUS, mended.doubt), schema).errors
    others = (fault for fault in mended.errors if fault.path)
    return replace(mended, errors=(*doubt, *others), salvage={}, incomplete={})


def validate(node: Node, schema: Schema, *, is_request: bool = False) -> Mended:
    if not is_request:
        node = without_damage(node, schema)
    survey = _Survey()
    draft = survey.gather(node, ())
    edits = survey.edits()
    broken = []
    if not schema.root.accepts(node.value):
        found = explain(schema.root, node.value, survey.unsure)
        broken = [f for f in found if f.path not in survey.gaps or f.kind is FaultKind.UNEXPECTED]
    broken, unchecked = schema.by_model(node.value, broken, survey.unsure)
    if node.whole and not broken:
        return Mended(draft, edits)
    faults: dict[Path, Fault] = {}
    wanted: dict[Path, str] = {}
    for path, flaw in survey.flaws.items():
        # Thousands of gaps in one list all want the same thing, which is worked out once.
        shape = tuple(0 if isinstance(step, int) and step > 20 else step for step in path)
        if shape not in wanted:
            wanted[shape] = schema.wanted_at(path)
        faults[path] = Fault(flaw.kind, path, flaw.message, wanted[shape])
    faults |= {fault.path: fault for fault in broken if fault.path not in faults}
    spoiled = with_ancestors([*faults, *survey.unclosed, *unchecked])
    rejected = {fault.path for fault in broken} | unchecked
    return Mended(
        draft,
        edits,
        tuple(faults.values()),
        frozenset(survey.unclosed),
        {} if () in rejected else whole_fields(node.value, schema, spoiled),
        whole_items(node.value, spoiled, rejected),
    )


class _Survey:
    def __init__(self) -> None:
        self.notes: dict[EditKind, list[tuple[Path, Note]]] = defaultdict(list)
        self.flaws: dict[Path, Flaw] = {}
        self.gaps: set[Path] = set()
        self.unclosed: set[Path] = set()
        self.unsure: set[Path] = set()

    def gather(self, node: Node, path: Path) -> Json:
        """Gather what hangs on the nodes, and give the draft."""
        for note in node.notes:
            self.notes[note.kind].append((path, note))
        if node.whole:
            for step, inner in node.marked():
                self.gather(inner, (*path, step))
            return node.value
        if node.flaw:
            self.flaws[path] = node.flaw
            if node.is_gap:
                self.gaps.add(path)
                return Gap(node.written, cut=node.flaw.kind is FaultKind.CUT_OFF)
        self.unsure.add(path)
        if node.unclosed:
            self.unclosed.add(path)
        draft = node.value.copy()
        for step, inner in node.marked():
            draft[step] = self.gather(inner, (*path, step))
        return draft

    def edits(self) -> tuple[Edit, ...]:
        edits = []
        for kind, notes in self.notes.items():
            # The gate reports each supplied field by its path, so those are all listed.
            most = len(notes) if kind in _SUPPLYING else MAX_EDITS_OF_A_KIND
            edits += [_edit(path, note) for path, note in notes[:most]]
            if unlisted := notes[most:]:
                edits[-1] = _edit(*notes[most - 1], sum(note.times for _, note in unlisted))
        return tuple(edits)


def _edit(path: Path, note: Note, unlisted: int = 0) -> Edit:
    kind, before, after = note.kind, clip(note.before, _EDIT_CHARS), clip(note.after, _EDIT_CHARS)
    if more := note.times - 1 + unlisted:
        after += f" (and {more} more like it)"
    return Edit(kind.label, kind.stage, kind.confidence, path, before, after, more + 1)
