"""Patterns that are compiled on first use."""

import re
from importlib import import_module
from pkgutil import walk_packages

import pytest

from mendgate import gate, mending, operations
from mendgate.values.patterns import _Deferred, deferred


def test_it_matches_with_its_flags():
    assert deferred("b+", re.IGNORECASE).findall("aBb b") == ["Bb", "b"]


def test_nothing_is_compiled_before_it_is_used():
    broken = deferred("(")
    with pytest.raises(re.error):
        broken.search("")


def test_every_deferred_pattern_compiles():
    tops = (gate, mending, operations)
    found = (walk_packages(top.__path__, f"{top.__name__}.") for top in tops)
    modules = [import_module(module.name) for package in found for module in package]
    patterns = [p for module in modules for p in vars(module).values() if type(p) is _Deferred]
    assert patterns
    assert all(pattern.pattern for pattern in patterns)
