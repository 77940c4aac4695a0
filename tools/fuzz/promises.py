"""What holds for the outcome of any text. The tests and the fuzzer all check it."""

import re
from dataclasses import replace
from unittest import mock

from mendgate.mending import Gap, Stage, mend
from mendgate.mending.extract import answer, candidates
from mendgate.mending.syntax import reader
from mendgate.mending.validate import damage
from mendgate.schema import compile_schema
from mendgate.values.exact import dumps, loads, same
from mendgate.values.faults import FaultKind
from mendgate.values.paths import ABSENT, leaves, value_at

_NEVER = re.compile("(?!)")


def checked(text, schema, **options):
    """Mend, and assert the promises on the way."""
    result = mend(text, schema, **options)
    places = [fault.path for fault in result.errors]
    assert len(places) == len(set(places)), "one fault a place"
    for fault in result.errors:
        assert 0 < len(fault.message) < 500 and 0 < len(fault.wanted) < 700
        dumps([fault.message, fault.wanted, list(fault.path)])
    for edit in result.edits:
        dumps([edit.before, edit.after, list(edit.path)])
    if result.ok:
        _check_accepted(text, schema, result)
    elif result.draft is ABSENT:
        assert places == [()] and not result.salvage and not result.incomplete
        assert result.errors[0].kind not in (FaultKind.INVALID, FaultKind.MISSING)
    else:
        _check_draft(result, places)
    return result


def the_long_way(text, schema, **options):
    """Mend with every fast path shut."""
    with (
        mock.patch.multiple(answer, is_ordinary=_nothing, read_fenced=_nothing),
        mock.patch.multiple(damage, _PLAIN=_NEVER),
        mock.patch.multiple(candidates, read_nearly_strict=_nothing),
        mock.patch.multiple(reader, STRICT_TRIES=0, _PLAIN_KEY=_NEVER),
    ):
        return mend(text, schema, **options)


def _nothing(*_):
    return None


def alike(a, b):
    return replace(a, draft=None) == replace(b, draft=None) and repr(a.draft) == repr(b.draft)


def _check_accepted(text, schema, result):
    assert compile_schema(schema).errors(result.value) == []
    assert not result.unclosed
    if isinstance(text, str) and not result.edits:
        assert same(loads(text.encode()), result.value)
    if not any(edit.stage is Stage.CONTEXT for edit in result.edits):
        again = mend(dumps(result.value).decode(), schema)
        assert again.ok and not again.edits and same(again.value, result.value)


def _check_draft(result, places):
    for path, leaf in leaves(result.draft):
        if isinstance(leaf, Gap):
            assert path in places
            dumps(leaf.written)
    for path in result.unclosed:
        assert isinstance(value_at(result.draft, path), dict | list)
    for key, value in result.salvage.items():
        assert same(value, result.draft[key])
        assert not any(path[:1] == (key,) for path in (*places, *result.unclosed))
    dumps([result.salvage, result.incomplete])
