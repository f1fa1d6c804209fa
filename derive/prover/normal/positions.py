"""Positions along an axis: an index, an integer label, or a linear combination of those with dims for coefficients.

Positions are interned, and are ints so that tuples of them hash and sort at C speed.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import combinations, count
from typing import Any

from ...terms import ONE, ZERO, Dim, Shape

# What an atom or a position holds, at any depth.
STRUCTURED = 1  # a position other than an index of the axis's own length
GUARDED = 2  # a constraint on positions
LABELLED = 4  # a position that depends on data
ROUGH = 8  # something that is not analytic in the continuous variables, or is a Binary
HELD = 16  # a value that is held opaque
INFINITE = 32
ARGMAX = 64


class Position(int):
    terms: tuple[tuple[Counter, Dim], ...]
    offset: Dim
    free: int  # a bit for each index in it
    flags: int

    def coefficient(self, counter: Counter) -> Dim:
        return dict(self.terms).get(counter, ZERO)

    def lowest(self) -> Dim | None:
        """The least value while each counter is in its range; None if a coefficient's sign varies with the sizes."""
        low = self.offset
        for counter, coefficient in self.terms:
            if not coefficient.nonnegative:
                if not (-coefficient).nonnegative:
                    return None
                low += coefficient * (counter.dim - 1)
        return low

    @property
    def nonnegative(self) -> bool:
        return (low := self.lowest()) is not None and low.nonnegative


class Counter(Position):
    """A position that runs from 0 to `dim - 1`."""

    dim: Dim


class Index(Counter):
    number: int
    group: int  # tells the dims apart, in order of first use


class Label(Counter):
    atom: Any  # the entry of an integer array, or an argmax


class Positions:
    def __init__(self) -> None:
        self.serials = count()
        self.indices: list[Index] = []
        self._by_dim: dict[Dim, list[Index]] = {}
        self._axes: dict[Shape, tuple[Index, ...]] = {}
        self._combinations: dict[tuple[tuple[tuple[Counter, Dim], ...], Dim], Position] = {}
        self._labels: dict[int, Label] = {}

    def index(self, size: Dim, number: int) -> Index:
        known = self._by_dim.setdefault(size, [])
        while len(known) <= number:
            index = Index(next(self.serials))
            index.dim, index.number, index.group = size, len(known), known[0] if known else index
            index.terms, index.offset, index.free, index.flags = ((index, ONE),), ZERO, 1 << len(self.indices), 0
            known.append(index)
            self.indices.append(index)
        return known[number]

    def fresh(self, sizes: Iterable[Dim], taken: int) -> tuple[Index, ...]:
        """For each size, the first index that is not taken."""
        found = []
        for size in sizes:
            number = 0
            while (index := self.index(size, number)).free & taken:
                number += 1
            taken |= index.free
            found.append(index)
        return tuple(found)

    def axes(self, shape: Shape) -> tuple[Index, ...]:
        """The indices in which the entry of an array of this shape is written."""
        if shape not in self._axes:
            self._axes[shape] = self.fresh(shape, 0)
        return self._axes[shape]

    def unpack(self, bits: int) -> list[Index]:
        found = []
        while bits:
            found.append(self.indices[(bits & -bits).bit_length() - 1])
            bits &= bits - 1
        return found

    def label(self, atom: Any, size: Dim) -> Label:
        if atom not in self._labels:
            label = self._labels[atom] = Label(next(self.serials))
            label.atom, label.dim, label.terms, label.offset = atom, size, ((label, ONE),), ZERO
            label.free, label.flags = atom.free, atom.flags | STRUCTURED | LABELLED
        return self._labels[atom]

    def combine(self, parts: Iterable[tuple[Position, Dim]], offset: Dim = ZERO) -> Position:
        """The sum of coefficient * position, plus `offset`."""
        totals: dict[Counter, Dim] = {}
        for position, scale in parts:
            offset += position.offset * scale
            for counter, coefficient in position.terms:
                totals[counter] = totals.get(counter, ZERO) + coefficient * scale
        terms = tuple(sorted([item for item in totals.items() if item[1] is not ZERO]))
        if len(terms) == 1 and terms[0][1] is ONE and offset is ZERO:
            return terms[0][0]
        if (terms, offset) not in self._combinations:
            made = self._combinations[terms, offset] = Position(next(self.serials))
            made.terms, made.offset, made.flags = terms, offset, STRUCTURED
            made.free = bits_of(counter for counter, _ in terms)
            for counter, _ in terms:
                made.flags |= counter.flags
        return self._combinations[terms, offset]

    def minus(self, a: Position, b: Position) -> Position:
        return self.combine([(a, ONE), (b, -ONE)])

    def mirrored(self, position: Position, offset: Dim = ZERO) -> Position:
        """offset - position"""
        return self.combine([(position, -ONE)], offset)

    def solve(self, zero: Position, counter: Counter) -> Position | None:
        """What `counter` is when `zero` is 0, if that needs no division and does not mention the counter itself."""
        coefficient = zero.coefficient(counter)
        if coefficient.literal not in (1, -1):
            return None
        value = self.combine([(counter, ONE), (zero, -coefficient)])
        return None if isinstance(counter, Index) and value.free & counter.free else value

    def implied(self, claim: Position, given: Sequence[Position] = ()) -> bool:
        """`claim >= 0` follows from the counters' ranges and from at most two of `given` being >= 0."""
        return any(
            self.combine([(claim, ONE), *[(g, -ONE) for g in used]]).nonnegative
            for size in range(3)
            for used in combinations(given, size)
        )

    def in_range(self, position: Position, size: Dim, given: Sequence[Position] = ()) -> bool:
        return self.implied(position, given) and self.implied(self.mirrored(position, size - 1), given)


def bits_of(holders: Iterable[Any]) -> int:
    """The free indices of some atoms or positions."""
    bits = 0
    for holder in holders:
        bits |= holder.free
    return bits
