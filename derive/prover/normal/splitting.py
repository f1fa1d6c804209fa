"""Splitting the range of an index into blocks, or into two digits, so that the guards on it are decided.

This is how concatenations and reshapes come apart: i < h + d is i < h or h + j; i < b * t is j * t + k.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from ...terms import ONE, ZERO, Dim
from .guards import Constraint, Delta
from .polynomials import Atom, Bound
from .positions import GUARDED, Index, Position
from .ring import Ring

LONGEST_UNROLLED = 4


class Split(NamedTuple):
    cuts: tuple[Dim, ...] = ()  # in increasing order
    radix: Dim | None = None


def cut(size: Dim, places: Iterable[Dim]) -> Split | None:
    """At those of the places that lie inside the range, and in one order, at every size."""
    cuts = [ZERO, size]
    for place in places:
        for n, (below, above) in enumerate(pairwise(cuts)):
            if place not in cuts and (place - below).nonnegative and (above - place).nonnegative:
                cuts.insert(n + 1, place)
                break
    return Split(tuple(cuts[1:-1])) if len(cuts) > 2 else None


def digits(size: Dim, own: Dim, others: Iterable[Dim]) -> Split | None:
    """For an index with coefficient `own`: a radix, among the other coefficients, that divides its range."""
    for other in others:
        if radix := other.exact_quotient(own):
            radix = radix if radix.positive else -radix
            if radix.positive and radix not in (ONE, size) and (high := size.exact_quotient(radix)) and high.positive:
                return Split(radix=radix)
    return None


def _wanted_by(atom: Atom, index: Index) -> Split | None:
    if not (atom.flags & GUARDED and atom.free & index.free):
        return None
    if not isinstance(atom.head, Constraint):
        opened = atom.head.inside(atom)
        return _first([inner for monomial in opened[0] for inner, _ in monomial], index) if opened else None
    (position,) = atom.args
    own = position.coefficient(index)
    if len(position.terms) > 1:
        return digits(index.dim, own, [c for _, c in position.terms])
    if own.literal not in (1, -1):
        return None
    root = -own * position.offset
    return cut(index.dim, [root, root + 1] if isinstance(atom.head, Delta) else [root if own is ONE else root + 1])


def _first(atoms: Iterable[Atom], index: Index) -> Split | None:
    for atom in atoms:
        known = atom.head.ring.splits
        if (atom, index) not in known:
            known[atom, index] = _wanted_by(atom, index)
        if split := known[atom, index]:
            return Split(*split)
    return None


def pieces(ring: Ring, atoms: Iterable[Atom], index: Index, taken: int) -> list[tuple[Position, Bound]] | None:
    """Positions, in new indices, that cover the index's range once; None if no atom or habit calls for a split."""
    split = _first(atoms, index) or ring.habits.get(index.dim)
    if not split:
        return None
    if split.radix:
        high, low = ring.fresh([index.dim // split.radix, split.radix], taken)
        return [(ring.combine([(high, split.radix), (low, ONE)]), (high, low))]
    blocks = []
    for start, stop in pairwise((ZERO, *split.cuts, index.dim)):
        new = () if stop - start is ONE else ring.fresh([stop - start], taken)
        blocks.append((ring.combine([(i, ONE) for i in new], start), new))
    return blocks
