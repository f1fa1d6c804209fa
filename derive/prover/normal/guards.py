"""Constraints on positions, as masks: Kronecker's delta [e = 0], and [e >= 0]."""

from __future__ import annotations

from collections.abc import Iterator

from ...terms import ONE, ZERO, Dim
from ..intervals import Number
from .leaves import Mask
from .polynomials import UNITY, Args, Atom, Monomial, Poly, lone, without
from .positions import GUARDED, STRUCTURED, Counter, Label, Position
from .ring import Ring


class Constraint(Mask):
    def __init__(self, ring: Ring) -> None:
        super().__init__(ring, flags=GUARDED | STRUCTURED)


class Delta(Constraint):
    oriented = True

    def at(self, args: Args) -> Atom:
        (zero,) = args
        lead = zero.terms[0][1] if zero.terms else zero.offset
        return super().at((self.ring.mirrored(zero),) if lead.terms[0][1] < 0 else args)

    def moved(self, args: Args) -> Poly:
        return equal_zero(self.ring, args[0])

    def react(self, atom: Atom, exponent: Number, monomial: Monomial) -> Poly | None:
        """[j = i] f(j) = [j = i] f(i)"""
        if exponent != 1:
            return super().react(atom, exponent, monomial)
        if len(monomial) == 1 or not (pivot := eliminated(self.ring, atom.args[0])):
            return None
        rest: Poly = {without(monomial, atom): 1}
        counter, value = pivot
        if not isinstance(counter, Label) and not any(other.free & counter.free for other, _ in next(iter(rest))):
            return None
        changed = self.ring.substitute(rest, {counter: value})
        return None if changed == rest else self.ring.times(changed, lone(atom))


def eliminated(ring: Ring, zero: Position) -> tuple[Counter, Position] | None:
    """The counter that a delta removes from its neighbours, and its value: a label if there is one, else the last."""
    if not zero.terms or any(coefficient.literal not in (1, -1) for _, coefficient in zero.terms):
        return None
    counter = max([counter for counter, _ in zero.terms], key=lambda c: (isinstance(c, Label), c))
    value = ring.solve(zero, counter)
    return None if value is None else (counter, value)


class AtLeast(Constraint):
    def moved(self, args: Args) -> Poly:
        return at_least_zero(self.ring, args[0])

    def react(self, atom: Atom, exponent: Number, monomial: Monomial) -> Poly | None:
        """Beside the other guards this one may be impossible, needless, or an equality."""
        if exponent != 1:
            return super().react(atom, exponent, monomial)
        ring, (gap,), rest = self.ring, atom.args, without(monomial, atom)
        if not (others := guards_in(rest)):
            return None
        if ring.implied(ring.mirrored(gap, -ONE), others):
            return {}
        if ring.implied(gap, others):
            return ring.settle({rest: 1})
        if ring.implied(ring.mirrored(gap), others):
            return ring.settle(ring.raw_product({rest: 1}, equal_zero(ring, gap)))
        return None


def guards_in(monomial: Monomial) -> list[Position]:
    return [atom.args[0] for atom, _ in monomial if isinstance(atom.head, AtLeast)]


def _digits(ring: Ring, position: Position) -> Iterator[tuple[Dim, Position, Position]]:
    """Ways to write the position as radix * high + low."""
    for _, coefficient in position.terms:
        radix = coefficient if coefficient.positive else -coefficient
        if radix is ONE or not radix.positive:
            continue
        high = [(counter, q) for counter, c in position.terms if (q := c.exact_quotient(radix))]
        carried = position.offset.divide(radix)[0]
        for carry in (carried, carried - 1, carried + 1):
            upper = ring.combine(high, carry)
            yield radix, upper, ring.combine([(position, ONE), (upper, -radix)])


def equal_zero(ring: Ring, zero: Position) -> Poly:
    if not zero.terms and zero.offset is ZERO:
        return UNITY
    if ring.combine([(zero, ONE)], -ONE).nonnegative or ring.mirrored(zero, -ONE).nonnegative:
        return {}
    for radix, high, low in _digits(ring, zero):  # radix * high + low = 0 with |low| < radix: both are 0
        if ring.in_range(ring.combine([(low, ONE)], radix - 1), 2 * radix - 1):
            return ring.times(equal_zero(ring, high), equal_zero(ring, low))
    return lone(ring.head(Delta).at((zero,)))


def kronecker(ring: Ring, a: Position, b: Position) -> Poly:
    return equal_zero(ring, ring.minus(a, b))


def at_least_zero(ring: Ring, gap: Position) -> Poly:
    if gap.nonnegative:
        return UNITY
    if ring.mirrored(gap).nonnegative:
        return equal_zero(ring, gap)
    for radix, high, low in _digits(ring, gap):  # with 0 <= low < radix, the high digit decides
        if ring.in_range(low, radix):
            return at_least_zero(ring, high)
    return lone(ring.head(AtLeast).at((gap,)))


def within(ring: Ring, position: Position, size: Dim) -> Poly:
    """[0 <= position < size]"""
    return ring.times(at_least_zero(ring, position), at_least_zero(ring, ring.mirrored(position, size - 1)))
