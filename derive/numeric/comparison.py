"""Compares two values entry by entry, each entry against its own error estimate."""

from enum import Enum
from typing import NamedTuple

import numpy as np

from .arithmetic import Arithmetic, Array

SAFETY = 4  # times the estimate, before a gap counts
SHARP = 1e-5  # the largest relative error at which agreement still means something


class Outcome(Enum):
    AGREE = "the sides agree"
    DIFFER = "the sides differ"
    UNDEFINED = "a side is undefined although the leftmost is defined"
    OUTSIDE = "the leftmost side is undefined"
    UNSURE = "the error estimate swamps the values"
    TOO_LARGE = "the arrays are too large"


class Comparison(NamedTuple):
    outcome: Outcome
    error: float = 0.0  # the largest gap, relative to the largest entry
    entry: int = 0  # a flat position at which the sides fail

    @property
    def fails(self) -> bool:
        return self.outcome in (Outcome.DIFFER, Outcome.UNDEFINED)


def uncertainty(lanes: Array, math: Arithmetic) -> Array:
    return np.asarray(np.add.reduce(abs(lanes - lanes[0])) + abs(lanes[0]) * (4 * math.eps))


def compare(left: Array, right: Array, math: Arithmetic, allowance: Array | int = 0) -> Comparison:
    """The values have a lane axis and one more. A gap within `allowance` is no failure."""
    gap, error = abs(left[0] - right[0]), SAFETY * (uncertainty(left, math) + uncertainty(right, math))
    if (error != error).any():
        return _compare_unbounded(left, right, math, allowance)
    size = abs(left[0]) + abs(right[0])
    scale, worst = size.max(initial=0), error.max(initial=0)
    relative = float(2 * gap.max() / scale) if scale > worst else float(gap.max(initial=0))
    if (failing := gap > error + allowance).any():
        return Comparison(Outcome.DIFFER, relative, int(np.where(failing, gap, 0).argmax()))
    if float(worst) <= SHARP * float(scale) or (
        worst < SHARP**2 * 100 and _is_zero(left, math) and _is_zero(right, math)
    ):
        return Comparison(Outcome.AGREE, relative)
    return Comparison(Outcome.UNSURE)


def _is_zero(lanes: Array, math: Arithmetic) -> bool:
    return bool((abs(lanes[0]) <= SAFETY * uncertainty(lanes, math)).all())


def _compare_unbounded(left: Array, right: Array, math: Arithmetic, allowance: Array | int) -> Comparison:
    """The same, where some entries are infinite or undefined. Only what all lanes show counts."""
    left, right = np.broadcast_arrays(left, right)
    if (undefined := ((left != left) | (right != right)).all(0)).any():
        return Comparison(Outcome.UNDEFINED, entry=int(undefined.argmax()))
    infinite = ((abs(left) == np.inf) | (abs(right) == np.inf)).all(0)
    if (unequal := infinite & (left != right).all(0)).any():
        return Comparison(Outcome.DIFFER, 1.0, int(unequal.argmax()))
    left, right = (np.where(infinite & (left == right), math.number(0), side) for side in (left, right))
    if (left * 0 == right * 0).all():
        return compare(left, right, math, allowance)
    return Comparison(Outcome.UNSURE)
