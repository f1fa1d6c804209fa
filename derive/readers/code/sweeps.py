"""The Python side of a loop over a symbolic size: the variables that it carries and the lists that it fills."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from numbers import Real
from typing import Any

from .arrays import Array
from .loops import Loop, Slot
from .session import ACTIVE, Untraceable, here
from .sizes import Size, fixed_dim, integer
from .symbols import Symbol
from .values import Appended, Sweep, array, unlisted


class Lost(Symbol):
    """What a variable holds when that depends on the iteration."""

    def __init__(self, name: str) -> None:
        self.described = f"`{name}`, as an earlier iteration of a loop left it,"

    def __getattr__(self, _: str) -> Any:
        self._refuse()

    __getitem__ = __iter__ = Symbol._refuse


def sweep_of(iterable: Any) -> Any:
    """A `Sweep` if the length is symbolic; else the iterable as it is."""
    iterable = unlisted(iterable)
    if isinstance(iterable, Array) and iterable.ndim and isinstance(iterable.shape[0], Size):
        return Sweep(iterable.__getitem__, iterable.shape[0])
    return iterable


class Pass:
    """One `for` statement. Over a `Sweep` it is `general`, and yields one item that stands for all."""

    def __init__(self, iterable: Any) -> None:
        self.items = sweep_of(iterable)
        if isinstance(self.items, Sweep) and not all(count > 0 for count in self.items.counts):
            self.items = ()
        self.general = isinstance(self.items, Sweep)
        self.loops = [Loop(fixed_dim(count), here()) for count in self.items.counts] if self.general else []
        self.carried: dict[str, tuple[Any, Array]] = {}  # each variable's value before the loop, and inside it
        self.kept: set[str] = set()  # the variables that held a value before the loop

    def __iter__(self) -> Iterator[Any]:
        if self.general:
            return iter([self.items.item(*[integer(loop.position) for loop in self.loops])])
        return iter(self.items)

    def enter(self, names: tuple[str, ...], rebound: tuple[str, ...]) -> list[Any]:
        """What the variables that the body assigns hold at its start. Those not `rebound` only stand left of `+=`."""
        scope = sys._getframe(1).f_locals
        return [self._carry(name, scope.get(name), name in rebound) for name in names]

    def leave(self, names: tuple[str, ...]) -> list[Any]:
        """What those variables hold after the loop."""
        scope = sys._getframe(1).f_locals
        values = {name: scope.get(name) for name in names}
        for name, (before, inside) in list(self.carried.items()):
            if values[name] is inside:
                values[name] = before
                del self.carried[name]
            elif not _is_numeric(values[name]):
                raise Untraceable(f"the loop turns `{name}` into something that is not an array")
            else:
                values[name] = array(values[name])
        lasts = {name: values[name].term for name in self.carried}
        for loop in reversed(self.loops):
            for name in lasts:
                loop.slots[name].last, loop.slots[name].written = lasts[name], lasts[name].span
            loop.close()
            lasts = {name: loop.outcome(loop.slots[name]) for name in lasts}
        results = {name: Array(term, values[name].library, values[name].kind) for name, term in lasts.items()}
        return [results.get(name, values[name] if name in self.kept else Lost(name)) for name in names]

    def _carry(self, name: str, value: Any, rebound: bool) -> Any:
        if not _is_numeric(value):
            return Lost(name)
        self.kept.add(name)
        if isinstance(value, Array) and value.mutable and not rebound:
            return value
        first = array(value)
        term = first.term
        for loop in self.loops:
            term = loop.slots.setdefault(name, Slot(term)).marker
        inside = Array(term, first.library, first.kind)
        inside.frozen = True  # an update in place would have to reach the array that it stands for
        self.carried[name] = value, inside
        return inside


def _is_numeric(value: Any) -> bool:
    return isinstance(value, Array | Size | Real)


def collect(iterable: Any, comprehend: Callable[[Iterable[Any]], Any]) -> Any:
    """A comprehension. Over a `Sweep` it gives the array of the results, wrapped as a sequence of its rows."""
    over = Pass(iterable)
    if not over.general:
        return comprehend(over.items)
    if len(over.loops) > 1:
        raise Untraceable("a comprehension runs over several sizes at once")
    (item,), (loop,) = comprehend(over), over.loops
    value = array(item)
    term = value.term
    loop.close()
    return rows_of(Array(loop.stacked(term), value.library, value.kind))


def rows_of(rows: Array) -> Sweep:
    return Sweep(rows.__getitem__, rows.shape[0], rows=rows)


def append(items: list[Any], item: Any) -> None:
    """`items.append(item)`, inside a loop over a size."""
    if items:
        raise Untraceable("a loop over a size appends to a list that is not empty")
    items.append(entry := Appended())
    value, loop = array(item), ACTIVE.get().loops[-1]
    loop.appended.append((value.term, partial(_fill, entry, value)))


def _fill(entry: Appended, like: Array, rows: Any) -> None:
    entry.sweep = rows_of(Array(rows, like.library, like.kind))
