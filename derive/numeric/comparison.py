"""Compares two values entry by entry, each entry against its own error estimate."""

from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from .arithmetic import Arithmetic, Array

SAFETY = 4  # times the estimate, before a gap counts
SHARP = 1e-5  # the largest relative error at which agreement still means something
FAINT = 1e-8  # the same, as an absolute error, for sides that are both zero


class Outcome(Enum):
    AGREE = "the sides agree"
    DIFFER = "the sides differ"
    UNDEFINED = "a side is undefined although the leftmost is defined"
    OUTSIDE = "the leftmost side is undefined"
    UNSURE = "the error estimate swamps the values"
    TOO_LARGE = "the arrays are too large"
    SUSPECT = "the arrays are too large, and the sides differ in miniature"


class Comparison(NamedTuple):
    outcome: Outcome
    error: float = 0.0  # the largest gap, relative to the largest entry
    entry: int = 0  # a flat position at which the sides fail
    sides: tuple[Any, Any] = (0, 0)  # their values there

    @property
    def fails(self) -> bool:
        return self.outcome in (Outcome.DIFFER, Outcome.UNDEFINED)

    @property
    def is_gross(self) -> bool:
        """Whether the failing entries differ within their first four digits."""
        left, right = map(float, self.sides)
        return abs(left - right) > 1e-4 * abs(left)


def uncertainty(lanes: Array, math: Arithmetic) -> Array:
    return np.asarray(np.add.reduce(abs(lanes - lanes[0])) + abs(lanes[0]) * (4 * math.eps))


def compare(left: Array, right: Array, math: Arithmetic, allowance: Array | int = 0) -> Comparison:
    """The values have a lane axis and one more. A gap within `allowance` is no failure."""
    gap, error = abs(left[0] - right[0]), SAFETY * (uncertainty(left, math) + uncertainty(right, math))
    if not (gap <= error + allowance).all() or not error.sum() < np.inf:
        if not (gap * 0 == error * 0).all():
            return _compare_unbounded(left, right, math, allowance)
        return _failure(Outcome.DIFFER, left, right, np.where(gap > error + allowance, gap, 0))
    worst, scale = error.max(initial=0), min(abs(left[0]).max(initial=0), abs(right[0]).max(initial=0))
    if scale and worst / scale <= SHARP:
        return Comparison(Outcome.AGREE, float(gap.max() / scale))
    if worst < FAINT and _is_zero(left, math, allowance) and _is_zero(right, math, allowance):
        return Comparison(Outcome.AGREE, float(gap.max(initial=0)))
    return Comparison(Outcome.UNSURE)


def _is_zero(lanes: Array, math: Arithmetic, allowance: Array | int) -> bool:
    return bool((abs(lanes[0]) <= SAFETY * uncertainty(lanes, math) + allowance).all())


def _failure(outcome: Outcome, left: Array, right: Array, badness: Array) -> Comparison:
    entry, (a, b) = int(badness.argmax()), np.broadcast_arrays(left[0], right[0])
    return Comparison(outcome, entry=entry, sides=(a[entry], b[entry]))


def _compare_unbounded(left: Array, right: Array, math: Arithmetic, allowance: Array | int) -> Comparison:
    """The same, where some entries are infinite or undefined. Only what all lanes show counts."""
    left, right = np.broadcast_arrays(left, right)
    if (undefined := ((left != left) | (right != right)).all(0)).any():
        return _failure(Outcome.UNDEFINED, left, right, undefined)
    infinite = ((abs(left) == np.inf) | (abs(right) == np.inf)).all(0)
    if (unequal := infinite & (left != right).all(0)).any():
        return _failure(Outcome.DIFFER, left, right, unequal)
    if not infinite.any():
        return Comparison(Outcome.UNSURE)
    left, right = (np.where(infinite, math.number(0), side) for side in (left, right))
    return compare(left, right, math, np.where(infinite, 0, allowance))
