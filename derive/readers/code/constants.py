"""Floats, as the real numbers that the code means by them.

A literal is the decimal that was written. Arithmetic on constants is followed exactly, so `3 * 0.044715` and
`sqrt(2 / pi)` lose nothing to rounding. A float that was computed before the trace began is recognised if it is
within rounding of a simple closed form; otherwise it is a long decimal, which can make a verdict `approximate`.
"""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

from ...terms import Term, build, number
from .session import Untraceable

_ROUNDING = 1e-15  # a few units in the last place


class Constant(float):
    """A float that knows how it was computed. Anything that does not ask sees an ordinary float."""

    term: Term

    def __neg__(self) -> Constant:
        return constant(-float(self), -self.term)

    def __reduce__(self) -> tuple[Any, ...]:
        return float, (float(self),)


def constant(value: float, term: Term) -> Constant:
    result = Constant(value)
    result.term = term
    return result


def exact(value: float) -> Term:
    if isinstance(value, Constant):
        return value.term
    if math.isnan(value):
        raise Untraceable("NaN is not a number")
    if value < 0:
        return -exact(-value)
    if math.isinf(value):
        return build("inf")
    text = str(value)  # of a float32 too, this is the shortest decimal that gives it
    if math.isclose(float(short := f"{float(text):.12g}"), float(text), rel_tol=_ROUNDING):
        return number(Fraction(short), short)
    return _closed_form(float(text)) or number(Fraction(text), text)


def _closed_form(value: float) -> Term | None:
    """A small fraction times a well-known number, or the root of that."""
    pi, log_2 = build("pi"), build("log", 2)
    units = [(1, number(1)), (math.pi, pi), (1 / math.pi, 1 / pi), (math.e, build("exp", 1))]
    units += [(math.log(2), log_2), (1 / math.log(2), 1 / log_2), (math.log(2 * math.pi), build("log", 2 * pi))]
    for power in (1, 2) if 1e-6 < value < 1e6 else ():
        for size, unit in units:
            ratio = Fraction(value**power / size).limit_denominator(1000)
            if math.isclose(ratio * size, value**power, rel_tol=_ROUNDING):
                product = number(ratio) if size == 1 else unit if ratio == 1 else number(ratio) * unit
                return product if power == 1 else build("sqrt", product)
    return None
