"""A function of masks is a sum over cases: f(m a + (1 - m) b) = m f(a) + (1 - m) f(b)."""

from collections.abc import Callable

from ...terms import ONE
from .guards import AtLeast, at_least_zero
from .polynomials import UNITY, Atom, Poly, accumulate, complement, lone, without
from .ring import Ring

MOST_CASES = 32


def masks_in(poly: Poly) -> list[Atom]:
    """Inequalities on positions come first: their complements are single guards."""
    masks = {atom for monomial in poly for atom, _ in monomial if atom.head.mask}
    return sorted(masks, key=lambda atom: (not isinstance(atom.head, AtLeast), atom))


def restricted(poly: Poly, mask: Atom, holds: bool) -> Poly:
    result: Poly = {}
    for monomial, coefficient in poly.items():
        rest = without(monomial, mask)
        if holds or len(rest) == len(monomial):
            accumulate(result, {rest: coefficient})
    return result


def cases(ring: Ring, poly: Poly) -> list[tuple[Poly, Poly]]:
    """Masks that sum to 1, each with the polynomial's value where it holds. Too many cases count as one."""
    found = [(UNITY, poly)]
    for mask in masks_in(poly):
        is_guard = isinstance(mask.head, AtLeast)
        opposite = at_least_zero(ring, ring.mirrored(mask.args[0], -ONE)) if is_guard else complement(lone(mask))
        refined = []
        for region, value in found:
            yes, no = restricted(value, mask, True), restricted(value, mask, False)
            if yes == no:
                refined.append((region, value))
                continue
            halves = [(ring.times(region, lone(mask)), yes), (ring.times(region, opposite), no)]
            possible = [half for half in halves if half[0]]
            refined += possible if len(possible) == 2 else [(region, value) for _, value in possible]
        if len(found := refined) > MOST_CASES:
            return [(UNITY, poly)]
    return found


def by_cases(ring: Ring, poly: Poly, function: Callable[[Poly], Poly]) -> Poly:
    found = cases(ring, poly)
    if len(found) == 1:
        return function(found[0][1])
    result: Poly = {}
    for region, value in found:
        accumulate(result, ring.times(region, function(value)))
    return result
