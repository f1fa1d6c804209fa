"""The largest entry along an axis is the entry at a label: the first position where it is reached."""

from __future__ import annotations

from ..graph import Unsupported
from .cases import cases
from .factors import content
from .functions import Applied
from .positions import ARGMAX, INFINITE, LABELLED, ROUGH, Index, Label
from .ring import Args, Bound, Poly, Ring, atoms_of, flags_in, free_in, lone, merge, ratio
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
