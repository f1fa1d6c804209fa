"""Three numbers that stand for the value of a term: a random weighted mean of its entries, at each of three points.

The mean is linear, and the same for an array as for anything it broadcasts to. So sums can be looked up without
being evaluated, and a constant array has the fingerprint of its constant.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache, reduce
from math import isclose, isfinite, prod
from random import Random

import numpy as np

from ..numeric import Sampler, TooLarge
from ..numeric.arithmetic import Array
from ..terms import Term
from .algebra import LINEAR, Rational, exact, linear_operands

Fingerprint = tuple[float, ...]


class Fingerprints:
    def __init__(self, within: Sequence[Term], seed: int) -> None:
        """The points have different sizes, so that no dim passes for a number, and `within` is defined at each."""
        self.samplers = [first := Sampler(seed, within)]
        room = max([3, *first.sizes.values()]) - 1
        for shift in 1, 2:  # a folded literal axis, which is named by its digits, stays as it is
            sizes = {name: n if name.isdigit() else 2 + (n * n + shift) % room for name, n in first.sizes.items()}
            sizes |= {name: n + 1 for name, n in sizes.items() if n == first.sizes[name] and not name.isdigit()}
            self.samplers.append(Sampler(seed + shift, within, sizes))
        self._known: dict[Term, Fingerprint | None] = {}

    def of(self, term: Term) -> Fingerprint | None:
        """None if the term is undefined at some point."""
        if term not in self._known:
            numbers = tuple([self.at(term, n) for n in range(3)])
            self._known[term] = numbers if all(map(isfinite, numbers)) else None
        return self._known[term]

    def same(self, a: Term, b: Term) -> bool:
        return all(isclose(self.at(a, n), self.at(b, n), rel_tol=1e-7) for n in range(3))

    def at(self, term: Term, point: int) -> float:
        sampler = self.samplers[point]
        try:
            value = sampler.value(term)
        except TooLarge:
            return np.nan
        mean = float(np.vdot(_weights(value.shape), value))
        if abs(mean) < 1e-9 and term.op in LINEAR:  # what is left when the terms of a sum cancel
            sizes = [np.abs(sampler.value(term.args[n])).max(initial=0) for n in linear_operands(term)]
            return 0.0 if abs(mean) < 1e-12 * prod(sizes) else mean
        return mean


@cache
def _weights(shape: tuple[int, ...]) -> Array:
    def along(place: int, length: int) -> Array:
        random = Random(f"{place} {length}")
        weights = np.array([random.uniform(0.2, 1) for _ in range(length)])
        return np.asarray(weights / weights.sum())

    return reduce(np.multiply.outer, [along(len(shape) - a, n) for a, n in enumerate(shape)], np.ones(()))


def affine_key(found: Fingerprint) -> str:
    """The same for `x` and for every `a * x + b`; empty for a constant."""
    first, second = found[1] - found[0], found[2] - found[0]
    noise = 1e-11 * max(map(abs, found))
    if abs(second) > noise:
        return f"{first / second:.5e}"
    return "flat" if abs(first) > noise else ""


def simple_ratio(a: float, b: float, tolerance: float = 1e-9) -> Rational | None:
    """`a / b`, if it is a fraction that a person might write."""
    if not b or not abs(ratio := a / b) < 1e4:
        return None
    guess = Fraction(ratio).limit_denominator(64)
    return exact(guess) if abs(guess - ratio) <= tolerance * abs(ratio) else None
