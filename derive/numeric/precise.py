"""High precision, on the standard library's decimals: they hold a written constant exactly and have a NaN.

Two habits make it a judge of ties and zeros. A sum that cancels all of its trusted digits is exactly zero, as
sin² + cos² - 1 is. And the magnitudes that were met are recorded, so that the caller can make sure that it asked
for enough digits for nothing real to have been lost in that way, as 1 - sigmoid(1000) would be.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from decimal import Context, Decimal, Overflow, Underflow, getcontext, localcontext
from fractions import Fraction
from functools import cache, partial
from typing import Any

import numpy as np

from .arithmetic import Arithmetic, Array, TooLarge

GUARD_DIGITS = 12
_RANGE = 10**15  # of decimal exponents
_FAR = 200  # exp(-_FAR) counts as vanishing
_ZERO: Any = Decimal(0)


def _each(function: Callable[..., Any], *arrays: Any) -> Array:
    return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), object)


def _transcendental(name: str, x: Decimal) -> Decimal:
    """Decimals have `exp` and `ln` of their own, which are as fast as mpmath's up to about 100 digits."""
    digits = getcontext().prec
    if name in ("exp", "ln") and (digits < 100 or not x.is_finite() or x.adjusted() > 9):
        return Decimal(getattr(x, name)())
    if not x.is_finite() or x.adjusted() > digits:
        return Decimal(1).copy_sign(x) if name == "erf" and x == x else Precise.nan
    import mpmath

    with mpmath.workdps(digits):
        return Decimal(str(getattr(mpmath, name)(mpmath.mpf(str(x)))))


_EXP, _LN, _SIN, _COS, _ACOS, _ERF = (partial(_transcendental, f) for f in ("exp", "ln", "sin", "cos", "acos", "erf"))


class Precise(Arithmetic):
    nan = Decimal("NaN")

    def __init__(self, digits: int, tiny: str = "noted") -> None:
        """Vanishing values are `noted` like others, or go `unnoted`, or are `raised` to where they can be seen."""
        self.digits, self.tiny = digits, tiny
        self.limit = 30_000_000 // digits
        self.eps, self.shift = Decimal(f"1e-{digits}"), Decimal(f"1e-{2 * digits // 5}")
        self.rounding = Decimal(f"1e-{3 * digits // 5}")  # a cancellation can cost a third of the digits
        self.least = self.greatest = 0  # decimal exponents
        self._memos: dict[Callable[..., Decimal], Callable[..., Decimal]] = {}

    @contextmanager
    def context(self) -> Iterator[None]:
        settings = Context(self.digits + GUARD_DIGITS, Emin=-_RANGE, Emax=_RANGE, traps=[])
        with super().context(), localcontext(settings) as context:
            yield
            if context.flags[Overflow] or (context.flags[Underflow] and self.tiny != "unnoted"):
                self.greatest = _RANGE

    def note(self, values: Iterable[Decimal]) -> None:
        """Records some magnitudes."""
        exponents = [self.least, self.greatest, *[value.adjusted() for value in values if value]]
        self.least, self.greatest = min(exponents), max(exponents)
        if self.tiny == "unnoted":
            self.least = max(self.least, -30)

    def _costly(self, function: Callable[..., Decimal], *arrays: Array) -> Array:
        """A nudge leaves most entries as they were, so each distinct one is worked out once."""
        return _each(self._memos.setdefault(function, cache(function)), *arrays)

    def lift(self, values: Any) -> Array:
        """A float stands for the shortest decimal that prints as it."""
        return _each(lambda value: Decimal(repr(value)), np.asarray(values, float))

    def number(self, value: Fraction | int) -> Array:
        numerator, denominator = Decimal(value.numerator), Decimal(value.denominator)
        self.note([numerator, denominator])
        return np.array([numerator / denominator])

    def step(self, order: int) -> Decimal:
        return Decimal(f"1e-{self.digits // (order + 2)}")

    def pi(self) -> Array:
        return self._costly(_ACOS, self.number(-1))

    def sin(self, x: Array) -> Array:
        return self._cancelled(self._costly(_SIN, x), abs(x))

    def cos(self, x: Array) -> Array:
        return self._cancelled(self._costly(_COS, x), abs(x))

    def erf(self, x: Array) -> Array:
        tail, result = self.exp(-x * x), self._costly(_ERF, x)  # about how far the result is from ±1
        return np.where(x * x > _FAR, result * (1 - tail), result) if self.tiny == "raised" else result

    def exp(self, x: Array) -> Array:
        result = self._costly(_EXP, np.where(x < -_FAR, -70 - self.ln(-x), x) if self.tiny == "raised" else x)
        self.note(result.flat)
        return result

    def ln(self, x: Array) -> Array:
        return self._cancelled(self._costly(_LN, x), 1)

    def sqrt(self, x: Array) -> Array:
        return self._costly(Decimal.sqrt, x)

    def tanh(self, x: Array) -> Array:
        return np.asarray(1 - 2 / (self.exp(2 * x) + 1))

    def raised(self, x: Array, exponent: Array) -> Array:
        return self._costly(self._power, x, exponent)

    def _power(self, base: Decimal, exponent: Decimal) -> Decimal:
        halves = (2 * exponent).to_integral_value()
        if not abs(2 * exponent - halves) < self.eps:
            return base**exponent
        return base.sqrt() ** halves if halves % 2 else base ** (halves / 2) if halves else Decimal(1)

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

    def eliminate(self, matrix: Array) -> tuple[Array, Array]:
        if matrix.size * matrix.shape[-1] > 4 * self.limit:
            raise TooLarge
        return super().eliminate(matrix)

    def inv(self, matrix: Array) -> Array:
        return self.eliminate(matrix)[0]

    def det(self, matrix: Array) -> Array:
        return self.eliminate(matrix)[1]
