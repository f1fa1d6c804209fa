"""A polynomial as a number, times a monomial, times a bracket that has no such factor left.

A bracket stands in a normal form only with a negative whole exponent, and only if it is almost surely not zero.
"""

from __future__ import annotations

from fractions import Fraction
from math import gcd, lcm
from typing import NamedTuple

from ..intervals import NONNEGATIVE, POSITIVE, REAL, Interval, Number, point
from .leaves import Entry, Radix, Size
from .ring import UNITY, Atom, Monomial, Poly, Ring, atoms_of, linear, lone, merge, ratio, whole, without
from .sums import Sum, regathered
from .templates import Group, are_axes


class Division(NamedTuple):
    """The bracket is `scale * lead + rest`, where `lead` is its greatest monomial in one order of all atoms."""

    lead: Monomial
    scale: Number
    rest: Poly
    needed: Monomial  # the part of `lead` that a monomial must hold for the rule to apply


class Bracket(Group):
    reactive = True

    def __init__(self, *args: object) -> None:
        super().__init__(*args)  # type: ignore[arg-type]
        self._rules: dict[Atom, Division | None] = {}

    def rule(self, atom: Atom) -> Division | None:
        if atom not in self._rules:
            self._rules[atom] = _division_rule(self.inside(atom)[0])
        return self._rules[atom]

    def react(self, atom: Atom, exponent: Number, monomial: Monomial) -> Poly | None:
        ring = self.ring
        if exponent > 0:
            return ring.settle(
                ring.raw_product({without(monomial, atom): 1}, ring.raised(self.inside(atom)[0], exponent))
            )
        if not (rule := self.rule(atom)):
            return None
        held = dict(monomial)
        if all(held.get(factor, 0) >= e for factor, e in rule.needed):  # lead = (B - rest) / scale
            quotient = {merge(monomial, [(factor, -e) for factor, e in rule.lead]): ratio(1, rule.scale)}
            return ring.settle(ring.raw_product(quotient, linear((1, lone(atom)), (-1, rule.rest))))
        if len(rule.lead) == 1 and list(rule.rest) == [()] and held.get(rule.lead[0][0], 0) < 0:
            # Partial fractions: 1 = (B - scale * lead) / rest.
            one = linear((1, lone(atom)), (-rule.scale, {rule.lead: 1}))
            return ring.settle(ring.raw_product({monomial: ratio(1, rule.rest[()])}, one))
        return None

    def collapse(self, atom: Atom, exponent: Number, monomial: Monomial, bound: int) -> tuple[Poly, int] | None:
        """A lead that is a sum is divided out even where it has been opened."""
        rule = self.rule(atom)
        if rule and len(rule.needed) == 1 and rule.needed[0][1] == 1 and isinstance(rule.needed[0][0].head, Sum):
            if found := regathered(self.ring, rule.needed[0][0], monomial, bound):
                return self.ring.settle({merge(found[0], rule.needed): 1}), found[1]
        return None


def _division_rule(body: Poly) -> Division | None:
    atoms = atoms_of(body)
    if any(atom.head.reactive and not isinstance(atom.head, Radix) for atom in atoms):
        return None  # their own rules could bring the lead back
    # Simple entries are divided out first: `eps` in `var + eps`. Sizes come last, and count as coefficients.
    atoms.sort(
        key=lambda a: (isinstance(a.head, Size | Radix), not isinstance(a.head, Entry), len(a.args), -a.head.serial, a)
    )
    lead = max(body, key=lambda monomial: [dict(monomial).get(atom, 0) for atom in atoms])

    def proper(monomial: Monomial) -> Monomial:
        return tuple(
            [(a, e) for a, e in monomial if not (isinstance(a.head, Size | Radix) and a.head.evident.positive)]
        )

    rest = {monomial: c for monomial, c in body.items() if monomial != lead}
    needed = lead if any(proper(monomial) == proper(lead) for monomial in rest) else proper(lead)
    if any(isinstance(atom.head, Radix) for atom, _ in needed) or (
        needed == lead and len(proper(lead)) < len(lead) and any(isinstance(a.head, Radix) for a in atoms)
    ):
        return None
    return Division(lead, body[lead], rest, needed)


def content(poly: Poly) -> Number:
    """The number to divide by so that the coefficients are whole and coprime, and the sign is canonical."""
    values = poly.values()
    size = whole(Fraction(gcd(*[c.numerator for c in values]), lcm(*[c.denominator for c in values])))
    return size * leading_sign(poly)


def leading_sign(poly: Poly) -> int:
    """A sign that flips with the polynomial's and, where it can, does not depend on the names of the indices."""
    totals: dict[tuple[tuple[int, Number], ...], Number] = {}
    for monomial, coefficient in poly.items():
        kind = tuple(sorted([(atom.head.serial, e) for atom, e in monomial]))
        totals[kind] = totals.get(kind, 0) + coefficient
    kinds = [(len(kind), kind) for kind, value in totals.items() if value]
    return 1 if (totals[min(kinds)[1]] if kinds else poly[min(poly)]) > 0 else -1


def factored(ring: Ring, poly: Poly) -> tuple[Number, Monomial]:
    """The coefficient, and the factors, of which at most one is a new bracket. The polynomial is not zero."""
    common: Monomial = ()
    while len(poly) > 1:
        exponents = [dict(monomial) for monomial in poly]
        least = [(a, min([e.get(a, 0) for e in exponents])) for a in atoms_of(poly) if not a.head.mask]
        shared = [(atom, e) for atom, e in least if e]
        if not shared:
            scale = content(poly)
            return scale, merge(common, [(Bracket.of(ring, linear((ratio(1, scale), poly))), 1)])
        common, inverse = merge(common, shared), [(atom, -e) for atom, e in shared]
        poly = ring.settle({merge(monomial, inverse): c for monomial, c in poly.items()})
    if not poly:
        return 0, ()
    ((monomial, coefficient),) = poly.items()
    return coefficient, merge(common, monomial)


def learn(ring: Ring, poly: Poly, bounds: Interval, nonzero: bool = False) -> None:
    """Record what is known of every entry of the polynomial, on its factors."""
    if not poly or poly == UNITY:
        return
    coefficient, factors = factored(ring, poly)
    general = [atom for atom, _ in factors if are_axes(atom.args, atom.head) and len(atom.head.dims) == len(atom.args)]
    if nonzero or bounds.nonzero:
        for atom in general:
            atom.head.nonzero = True
            if (inner := getattr(atom.head, "keeps_zeros", False) and atom.head.inner) is not False:  # type: ignore[attr-defined]
                inner.nonzero = True
    if not bounds.sign:
        return
    rest, unknown = point(coefficient), []
    for atom, exponent in factors:
        known = atom.head.bounds(atom).power(exponent)
        if known.sign and (known.nonzero or atom.head.nonzero):
            rest = rest.times(known)
        else:
            unknown.append((atom, exponent))
    if len(unknown) == 1 and unknown[0][0] in general and unknown[0][1] % 2 == 1:
        sign = (POSITIVE if bounds.nonzero else NONNEGATIVE).times(point(bounds.sign * rest.sign))
        _narrow(unknown[0][0], bounds.times(point(ratio(1, coefficient))) if factors == ((unknown[0][0], 1),) else sign)


def _narrow(atom: Atom, bounds: Interval) -> None:
    head = atom.head
    head.learned = bounds if head.learned is REAL else head.learned.meet(bounds)
    if isinstance(head, Bracket) and len(head.body) == 2 and () in head.body:  # x - 5 > 0 says x > 5
        monomial = max(head.body)
        if len(monomial) == 1 and monomial[0][1] == 1 and are_axes((inner := monomial[0][0]).args, inner.head):
            if len(inner.head.dims) == len(inner.args):
                _narrow(inner, bounds.plus(point(-head.body[()])).times(point(ratio(1, head.body[monomial]))))
