"""The Python side of a loop over a symbolic size: the variables that it carries and the lists that it fills."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce
from numbers import Real
from operator import add
from types import GeneratorType
from typing import Any

from ...terms import Term, build
from .arrays import Array
from .loops import Loop
from .session import ACTIVE, Untraceable, here
from .sizes import Size, fixed_dim, integer
from .symbols import Symbol
from .values import Appended, Sweep, array, term_of, unlisted

Names = tuple[str, ...]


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
        return _rows(iterable)
    return iterable


class Pass:
    """One `for` statement. Over a `Sweep` it is `general`, and yields an item that stands for all.

    `names` are the variables that the body assigns. Those that are not `rebound` only stand to the left of `+=`.
    The body of one that `yields` includes whatever takes the values, which must therefore be a `Pass` too.
    """

    def __init__(self, iterable: Any, names: Names = (), rebound: Names = (), yields: bool = False) -> None:
        self.items, self.names, self.frame = sweep_of(iterable), names, sys._getframe(1)
        if isinstance(self.items, Sweep) and any((isinstance(n, int) and not n) or n < 0 for n in self.items.counts):
            self.items = ()
        self.general = isinstance(self.items, Sweep)
        if not (self.general or isinstance(self.items, GeneratorType)):
            return
        if yields and self.general and self.frame not in ACTIVE.get().driven:
            raise Untraceable("a generator that loops over a size is used by something other than a `for` statement")
        self.before = {name: value for name in names if _is_numeric(value := self.frame.f_locals.get(name))}
        carried = [name for name, value in self.before.items() if name in rebound or not array(value).mutable]
        self.cells = {name: array(self.before[name]).__copy__() for name in carried}  # memory for each variable
        self.inside: dict[str, Array] = {}
        self.loops = [Loop(fixed_dim(count), here()) for count in self.items.counts] if self.general else []

    def __iter__(self) -> Iterator[Any]:
        if isinstance(self.items, GeneratorType):
            return self._generated()
        return self._runs() if self.general else iter(self.items)

    def _generated(self) -> Iterator[Any]:
        """A generator that yields from inside loops over sizes makes this statement's body part of theirs."""
        session = ACTIVE.get()
        depth = len(session.loops)
        session.driven.append(self.items.gi_frame)
        for n, item in enumerate(self.items):
            if len(session.loops) > depth and not self.general:
                if n:
                    raise Untraceable("a generator yields both outside and inside a loop over a size")
                self.general = True
            yield item
            self._keep()

    def _keep(self) -> None:
        """Note what an iteration leaves in the variables."""
        for name, inside in self.inside.items():
            if (value := self.frame.f_locals.get(name)) is not inside:
                if not _is_numeric(value):
                    raise Untraceable(f"the loop turns `{name}` into something that is not an array")
                self.cells[name].become(array(value))
                self.before.pop(name, None)

    def _runs(self) -> Iterator[Any]:
        *outer, inner = self.loops
        positions = [integer(loop.position) for loop in self.loops]
        inner.limits = [term_of(limit) for limit in self.items.limits(*positions)]
        more = True
        while more:
            yield self.items.item(*positions)
            self._keep()
            more = inner.end_run()
        inner.close()
        for loop in reversed(outer):
            loop.end_run()
            loop.close()

    def at_start(self) -> list[Any]:
        """What the variables hold as an iteration starts."""
        self.inside = {name: cell.__copy__() for name, cell in self.cells.items()}
        for value in self.inside.values():
            value.frozen = True  # an update in place would have to reach the array that it stands for
        return self._values({**self.before, **self.inside})

    def at_end(self) -> list[Any]:
        return self._values({**{name: cell.__copy__() for name, cell in self.cells.items()}, **self.before})

    def _values(self, known: dict[str, Any]) -> list[Any]:
        return [known[name] if name in known else Lost(name) for name in self.names]


def _is_numeric(value: Any) -> bool:
    return isinstance(value, Array | Size | Real)


def collect(iterable: Any, comprehend: Callable[[Iterable[Any]], Any]) -> Any:
    """A comprehension. Over a `Sweep` it gives the array of the results, as the sequence of its rows."""
    over = Pass(iterable)
    if not over.general:
        return comprehend(over.items)
    loop, parts = over.loops[-1], []
    for item in over:
        if len(over.loops) > 1 or loop.limits:
            raise Untraceable("a comprehension runs over more than a fixed range")
        (value,) = map(array, comprehend([item]))
        parts.append(build("where", loop.guard, value.term, 0) if loop.guard else value.term)
    return _rows(Array(loop.stacked(reduce(add, parts)), value.library, value.kind))


def _rows(rows: Array) -> Sweep:
    return Sweep(rows.__getitem__, rows.shape[0], rows=rows)


def append(items: list[Any], item: Any) -> None:
    """`items.append(item)`, inside a loop over a size."""
    if items:
        raise Untraceable("a loop over a size appends to a list that is not empty")
    items.append(entry := Appended())
    value = array(item)
    ACTIVE.get().loops[-1].appended.append((value.term, partial(_fill, entry, value)))


def _fill(entry: Appended, like: Array, rows: Term) -> None:
    entry.sweep = _rows(Array(rows, like.library, like.kind))
