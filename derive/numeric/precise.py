"""High precision, on the standard library's decimals: they hold a written constant exactly and have a NaN.

Two habits make it a judge of ties and zeros. A sum that cancels all of its trusted digits is exactly zero, as
sin² + cos² - 1 is. And the magnitudes that were met are recorded, so that the caller can make sure that it asked
for enough digits for nothing real to have been lost in that way, as 1 - sigmoid(1000) would be.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from decimal import Context, Decimal, localcontext
from fractions import Fraction
from typing import Any

import numpy as np

from .arithmetic import Arithmetic, Array

GUARD_DIGITS = 15
_ZERO, _ONE = Decimal(0), Decimal(1)


def _each(function: Callable[..., Any], *arrays: Any) -> Array:
    return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), object)


class Precise(Arithmetic):
    nan = Decimal("NaN")

    def __init__(self, digits: int) -> None:
        self.digits = digits
        self.limit = 20_000_000 // max(digits, 50)
        self.eps, self.shift = Decimal(f"1e-{digits}"), Decimal(f"1e-{digits // 2}")
        self.least = self.greatest = 0  # decimal exponents

    def context(self) -> AbstractContextManager[Any]:
        return localcontext(Context(self.digits + GUARD_DIGITS, Emin=-(10**15), Emax=10**15, traps=[]))

    def note(self, x: Array) -> Array:
        """Records the magnitudes in `x`."""
        exponents = [self.least, self.greatest, *(value.adjusted() for value in x.flat if value)]
        self.least, self.greatest = min(exponents), max(exponents)
        return x

    def lift(self, values: Any) -> Array:
        """A float stands for the shortest decimal that prints as it."""
        return _each(lambda value: Decimal(repr(value)), np.asarray(values, float))

    def number(self, value: Fraction | int) -> Array:
        numerator, denominator = self.note(np.array([Decimal(value.numerator), Decimal(value.denominator)]))
        return np.array([numerator / denominator])

    def step(self, order: int) -> Decimal:
        return Decimal(f"1e-{self.digits // (order + 2)}")

    def _mpmath(self, name: str, x: Array) -> Array:
        import mpmath

        function = getattr(mpmath, name)
        with mpmath.workdps(self.digits + GUARD_DIGITS):
            return _each(lambda v: Decimal(str(function(mpmath.mpf(str(v))))) if v.adjusted() < 999 else self.nan, x)

    def pi(self) -> Array:
        return self._mpmath("acos", self.number(-1))

    def sin(self, x: Array) -> Array:
        return self._cancelled(self._mpmath("sin", x), abs(x))

    def cos(self, x: Array) -> Array:
        return self._cancelled(self._mpmath("cos", x), abs(x))

    def erf(self, x: Array) -> Array:
        self.exp(-x * x)  # about how far the result is from 1
        return self._mpmath("erf", x)

    def exp(self, x: Array) -> Array:
        # Far from 0 the result would overflow unseen; the clipped one is already too extreme to be trusted.
        return self.note(_each(lambda v: (v.min(10**9).max(-(10**9)) if v.is_finite() else v).exp(), x))

    def ln(self, x: Array) -> Array:
        return self._cancelled(_each(Decimal.ln, x), _ONE)

    def sqrt(self, x: Array) -> Array:
        return _each(Decimal.sqrt, x)

    def tanh(self, x: Array) -> Array:
        return 1 - 2 / (self.exp(2 * x) + 1)

    def raised(self, x: Array, exponent: Array) -> Array:
        def power(base: Decimal, exponent: Decimal) -> Decimal:
            halves = (2 * exponent).to_integral_value()
            if not abs(2 * exponent - halves) < self.eps:
                return base**exponent
            return base.sqrt() ** halves if halves % 2 else base ** (halves / 2) if halves else _ONE

        return _each(power, x, exponent)

    def _cancelled(self, result: Array, scale: Any) -> Array:
        return np.where(abs(result) < self.eps * scale, _ZERO, result)

    def add(self, a: Array, b: Array) -> Array:
        return self._cancelled(a + b, abs(a))

    def subtract(self, a: Array, b: Array) -> Array:
        return self._cancelled(a - b, abs(a))

    def summed(self, total: Callable[..., Array], *operands: Array) -> Array:
        return self._cancelled(total(*operands) + _ZERO, total(*map(abs, operands)))

    def tied(self, a: Array, b: Array) -> Array:
        return np.where(self.subtract(a, b) == 0, b, a)

    def unless_kinked(self, slopes: Array, size: Array, rank: int, step: Any) -> Array:
        central, forward, backward = np.split(slopes, 3, ~rank)
        kinked = abs(forward - backward) > step * (1 + size + abs(central))
        self.singular |= bool(kinked.any())
        return self.undefined_where(kinked, slopes)

    def inv(self, matrix: Array) -> Array:
        return self.eliminate(matrix)[0]

    def det(self, matrix: Array) -> Array:
        return self.eliminate(matrix)[1]
