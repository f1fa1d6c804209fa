"""The largest entry along an axis is the entry at a label: the first position where it is reached."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..graph import Unsupported
from .cases import cases
from .evidence import moves
from .factors import content
from .functions import Applied
from .guards import equal_zero
from .positions import ARGMAX, INFINITE, LABELLED, ROUGH, Index, Label, bits_of
from .ring import UNITY, Args, Bound, Poly, Ring, atoms_of, flags_in, free_in, lone, merge, ratio
from .splitting import pieces
from .templates import Template, value_of

INCREASING = ("exp", "tanh", "sigmoid", "softplus", "erf")


class Argmax(Template):
    def __init__(self, *args: object) -> None:
        super().__init__(*args)  # type: ignore[arg-type]
        self.flags, self.reach = ARGMAX | LABELLED | ROUGH, 0

    def make(self, body: Poly, bound: Bound, slots: Args) -> Poly:
        return lone(argmax(self.ring, body, *bound).atom)


def argmax(ring: Ring, poly: Poly, index: Index) -> Label:
    """No increasing function moves the winner: a constant added, a positive factor, or exp."""
    if poly := {monomial: c for monomial, c in poly.items() if free_in([monomial]) & index.free}:
        shared = [a for a in atoms_of(poly) if not a.free & index.free and a.head.bounds(a).positive]
        exponents = [{dict(monomial).get(atom, 0) for monomial in poly} for atom in shared]
        divisor = [(atom, -min(own)) for atom, own in zip(shared, exponents) if len(own) == 1]
        scale = abs(content(poly))
        poly = {merge(monomial, divisor): ratio(c, scale) for monomial, c in poly.items()}
    if len(atoms := atoms_of(poly)) == 1 and isinstance(head := atoms[0].head, Applied) and head.function in INCREASING:
        if poly == lone(atoms[0]):
            return argmax(ring, value_of(head.operand(atoms[0])), index)
    return ring.label(Argmax.of(ring, poly, (index,)), index.dim)


def maximum(ring: Ring, poly: Poly, index: Index) -> Poly:
    """If some entries are -inf, not all of them are."""
    winner = argmax(ring, poly, index)
    if flags_in(poly) & INFINITE:
        finite = [value for _, value in cases(ring, poly) if not flags_in(value) & INFINITE]
        if not finite or any(value != finite[0] for value in finite):
            raise Unsupported("the finite entries under `max` have more than one formula")
        poly = finite[0]
    return ring.substitute(poly, {index: winner})


def is_untied(ring: Ring, poly: Poly, along: Sequence[Index]) -> bool:
    """Almost surely no two values of those indices give the same value."""
    taken = free_in(poly) | bits_of(along)
    for index in ring.unpack(taken):
        blocks = pieces(ring, atoms_of(poly), index, taken)
        if blocks and (len(blocks) == 1 or index not in along):
            others = [other for other in along if other is not index]
            return all(
                is_untied(ring, ring.substitute(poly, {index: position}), [*others, *(new if index in along else ())])
                for position, new in blocks
            )
    return moves({m: c for m, c in poly.items() if free_in([m]) & bits_of(along)}, along)


def winners(ring: Ring, gap: Poly) -> Poly | None:
    """If the polynomial is max(x) - x[i], which is 0 at the winner and positive elsewhere: the mask of the winner."""
    if not gap:
        return UNITY
    free = free_in(gap)
    for label in dict.fromkeys(_argmaxes(gap, free)):
        (index,) = ring.fresh([label.dim], free)
        curve = ring.substitute(gap, {label: index})
        if argmax(ring, curve, index) is label and is_untied(ring, curve, [index]):
            for rival in (other for other in ring.unpack(free & ~label.free) if other.dim is label.dim):
                if (rest := winners(ring, ring.substitute(curve, {index: rival}))) is not None:
                    return ring.times(rest, equal_zero(ring, ring.minus(rival, label)))
    return None


def _argmaxes(poly: Poly, free: int) -> Iterator[Label]:
    for atom in atoms_of(poly):
        for counter in (counter for arg in atom.args for counter, _ in arg.terms):
            if isinstance(counter, Label) and counter.flags & ARGMAX and not counter.free & ~free:
                yield counter
        if atom.head.flags & ARGMAX and (opened := atom.head.inside(atom, free)):
            yield from _argmaxes(opened[0], free)
