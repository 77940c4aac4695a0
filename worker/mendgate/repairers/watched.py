"""Dicts and lists that run a check after each change, and undo the change if that raises.

They are real dicts and lists, which every client can send. The abstract base comes first, so its
`update`, `pop`, `append` and the rest all go through the few methods here.
"""

from collections.abc import Callable, MutableMapping, MutableSequence
from typing import Any, Self, SupportsIndex

# To the type checker, a dict is a MutableMapping already, which cannot come before it.
_DictMethods: Any = MutableMapping
_ListMethods: Any = MutableSequence


def watched(value: Any, check: Callable[[], None]) -> Any:
    if type(value) is dict:
        return _Dict({key: watched(item, check) for key, item in value.items()}, check)
    if type(value) is list:
        return _List([watched(item, check) for item in value], check)
    return value


class _Watched:
    _plain: Any

    def __init__(self, items: Any, check: Callable[[], None] = lambda: None) -> None:
        self._plain.__init__(self, items)
        self._check = check

    def __setitem__(self, place: Any, value: Any) -> None:
        self._change(self._plain.__setitem__, place, watched(value, self._check))

    def __delitem__(self, place: Any) -> None:
        self._change(self._plain.__delitem__, place)

    def __reduce_ex__(self, _: SupportsIndex) -> tuple[Any, ...]:
        """A copy is the function's own to change."""
        return self._plain, (self._plain(self),)

    def _change(self, method: Callable[..., Any], *args: Any, **kwargs: Any) -> Self:
        before = self._plain(self)
        method(self, *args, **kwargs)
        try:
            self._check()
        except Exception:
            self._plain.clear(self)
            self._plain.__init__(self, before)
            raise
        return self


class _Dict(_Watched, _DictMethods, dict[str, Any]):  # type: ignore[misc]
    _plain = dict
    __getitem__, __iter__, __len__ = dict.__getitem__, dict.__iter__, dict.__len__
    __reversed__ = dict.__reversed__

    def setdefault(self, key: str, default: Any = None) -> Any:
        """What is kept is a watched copy, so that is what the caller must get to change."""
        super().setdefault(key, default)
        return self[key]

    def __ior__(self, other: Any) -> Self:  # type: ignore[misc]
        self.update(other)
        return self


class _List(_Watched, _ListMethods, list[Any]):  # type: ignore[misc]
    _plain = list
    __getitem__, __len__ = list.__getitem__, list.__len__

    def insert(self, index: SupportsIndex, value: Any) -> None:
        self._change(list.insert, index, watched(value, self._check))

    def sort(self, **order: Any) -> None:
        self._change(list.sort, **order)

    def __imul__(self, times: SupportsIndex) -> Self:
        return self._change(list.__imul__, times)
