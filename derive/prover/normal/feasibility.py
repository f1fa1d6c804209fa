"""What has been assumed on the way down a proof by cases, and whether it can all hold at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...terms import ONE
from .evidence import is_nonzero
from .guards import AtLeast, Delta
from .polynomials import Atom, Poly, bounds_of, linear, ratio
from .positions import Position
from .powers import Step
from .ring import Ring
from .templates import value_of

Inequality = tuple[Poly, bool]  # poly > 0 if strict, else poly >= 0
LONGEST_CHAIN = 3


class Case(NamedTuple):
    guards: tuple[Position, ...] = ()  # each >= 0
    apart: tuple[Position, ...] = ()  # each != 0
    signs: tuple[Inequality, ...] = ()

    def given(self, ring: Ring, mask: Atom, holds: bool) -> Case | None:
        """This case with the mask decided; None if that is impossible."""
        guards, apart, signs = self
        head = mask.head
        if isinstance(head, Step):
            operand = head.operand(mask)
            new = linear((head.sign if holds else -head.sign, value_of(operand))), holds or is_nonzero(operand)
            return None if contradicts(new, signs) else Case(guards, apart, (*signs, new))
        if isinstance(head, AtLeast):
            guards += (mask.args[0] if holds else ring.mirrored(mask.args[0], -ONE),)
        elif isinstance(head, Delta) and holds:
            guards += (mask.args[0], ring.mirrored(mask.args[0]))
        elif isinstance(head, Delta):
            apart += (mask.args[0],)
        else:
            return self
        for gap in apart:  # gap >= 0 and gap != 0 make gap >= 1
            for side in (gap, ring.mirrored(gap)):
                if (strict := ring.combine([(side, ONE)], -ONE)) not in guards and ring.implied(side, guards):
                    guards += (strict,)
        if any(ring.implied(ring.mirrored(guard, -ONE), guards[:n]) for n, guard in enumerate(guards)):
            return None
        return Case(guards, apart, signs)

    def zeros(self) -> list[Poly]:
        """Values that the signs force to be 0."""
        return [poly for poly, strict in self.signs if not strict and contradicts((poly, True), self.signs)]


def contradicts(new: Inequality, others: Sequence[Inequality], room: int = LONGEST_CHAIN) -> bool:
    """Fourier-Motzkin, with monomials for variables: a positive combination that cannot be positive."""
    poly, strict = new
    bounds = bounds_of(poly)
    if bounds.negative or (strict and bounds.sign < 0) or (strict and not poly):
        return True
    for n, (other, other_strict) in enumerate(others if room else ()):
        for shared in [m for m in poly if m and other.get(m, 0) * poly[m] < 0][:2]:
            combined = linear((1, poly), (-ratio(poly[shared], other[shared]), other))
            if contradicts((combined, strict or other_strict), [*others[:n], *others[n + 1 :]], room - 1):
                return True
    return False
