"""Keys that differ from the schema's only in letter case, padding or separators, or by a
pydantic alias."""

from collections import defaultdict

from mendgate.mending import phrases
from mendgate.mending.kinds import EditKind
from mendgate.mending.names import by_fold, field_names, fold, shares_a_key, split_name
from mendgate.mending.tree import Node, Note, gap
from mendgate.schema import Schema, kept_with
from mendgate.schema.places import Branch, Place
from mendgate.values.exact import same
from mendgate.values.faults import FaultKind
from mendgate.values.paths import steps_of


def restyled(holder: Node, branch: Branch) -> Node:
    declared, claims = by_fold(tuple(branch.declared)), defaultdict(list)
    for key in holder.value:
        names = [branch.aliases[key]] if key in branch.aliases else declared.get(fold(key), [])
        if key not in branch.declared and len(names) == 1:
            claims[names[0]].append(key)
    if not claims:
        return holder
    fields = {str(key): member for key, member in holder.steps()}
    renamed = {keys[0]: name for name, keys in claims.items() if name not in fields}
    result = {}
    for key, node in fields.items():
        name = renamed.get(key, key)
        if name != key:
            node = node.noting_last(Note(EditKind.KEY_STYLE, key, name))
        if any(not same(fields[rival].value, node.value) for rival in claims.get(name, ())):
            message = "is written in two styles with different values"
            node = gap(FaultKind.AMBIGUOUS, message, "", node.offset)
        result[name] = node
    return holder.holding(result)


def with_optional_keys(node: Node, schema: Schema) -> Node:
    """An open object is valid with `Discount_Pct` for `discount_pct`, but its reader would take
    the field for unset. So keys are restyled in valid values too, and `{"data": …}` removed."""
    styles, exact = _styles(schema)
    strays = node.contents()[0] - exact
    is_needed = any(fold(key) in styles or _is_neutral(key) for key in strays)
    return _restyled_below(node, schema.root) if is_needed else node


@kept_with
def _styles(schema: Schema) -> tuple[dict[str, list[str]], set[str]]:
    """The schema's names by what they fold to, and those that it spells in one way only."""
    styles = by_fold(tuple(field_names(schema)))
    return styles, {names[0] for names in styles.values() if len(names) == 1}


def _is_neutral(key: str) -> bool:
    return phrases.neutral_names("names").issuperset(split_name(key))


def _restyled_below(node: Node, place: Place) -> Node:
    value = node.value
    if not isinstance(value, dict | list) or node.members is None or not place.parts:
        return node
    branches = place.possible(value)
    if len(branches) > 1:
        branches = [b for b in branches if b.accepts(value)]
    if len(branches) != 1:
        return node
    (branch,) = branches
    if node.whole and isinstance(value, dict) and len(value) == 1:
        ((key, held),) = value.items()
        described = key in place.declared or any(b.merged for b in branch.child(key).branches)
        if not described and _is_neutral(key) and shares_a_key(held, place):
            lifted = node.member(key).noting(*node.notes, Note(EditKind.WRAPPER, key))
            return _restyled_below(lifted, place)
    # Where the schema describes the other keys too, as of a map, each is a name of its own.
    alike = by_fold(tuple(branch.declared))
    keys = value.keys() - branch.declared.keys() if type(value) is dict else ()
    strays = [branch.child(key) for key in keys if fold(key) in alike]
    if strays and not any(inner.merged for stray in strays for inner in stray.branches):
        node = restyled(node, branch)
    inner = (step for step, item in steps_of(node.value) if isinstance(item, dict | list))
    return node.replacing({s: _restyled_below(node.member(s), branch.child(s)) for s in inner})
