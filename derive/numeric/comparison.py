"""Compares two values entry by entry, each entry against its own error estimate."""

from enum import Enum, auto
from itertools import repeat
from math import inf
from typing import Any, NamedTuple

from .arithmetic import Arithmetic, Array

SAFETY = 4  # times the estimate, before a gap counts
SHARP = 1e-5  # the largest relative error at which agreement still means something
FAINT = 1e-8  # the same, as an absolute error, for sides that are both zero


class Outcome(Enum):
    AGREE = auto()
    DIFFER = auto()
    UNDEFINED = auto()  # a side is, although the leftmost is not
    OUTSIDE = auto()  # the leftmost side is undefined
    UNSURE = auto()  # the error estimate swamps the values
    TOO_LARGE = auto()
    SUSPECT = auto()  # too large, and false in miniature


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

    def is_borne_out_by(self, nearby: "Comparison") -> bool:
        """Whether a slightly perturbed evaluation, which need not agree exactly, shows the same."""
        if self.outcome is Outcome.DIFFER is nearby.outcome:
            gap, other = (abs(float(left - right)) for left, right in (self.sides, nearby.sides))
            return abs(gap - other) < 1e-6 * gap
        return nearby.outcome is self.outcome or (self.outcome, nearby.outcome) == (Outcome.AGREE, Outcome.DIFFER)


def compare(left: Array, right: Array, math: Arithmetic, allowances: Array | None = None) -> Comparison:
    """The values have a lane axis and one more. A gap within its entry's allowance is no failure."""
    count = right.shape[1] if left.shape[1] == 1 else left.shape[1]
    slacks = repeat(0) if allowances is None else allowances.tolist()
    rounding, failure, is_sure, is_zero = math.rounding, None, True, True
    failing_gap = widest_gap = worst_error = scale = 0
    for entry, ((a, a1, a2), (b, b1, b2), slack) in enumerate(zip(_rows(left, count), _rows(right, count), slacks)):
        gap, size = abs(a - b), abs(a) + abs(b)
        error = SAFETY * (abs(a1 - a) + abs(a2 - a) + abs(b1 - b) + abs(b2 - b) + rounding * size)
        if error != error or error == inf:  # only what all lanes show counts
            lanes = ((a, b), (a1, b1), (a2, b2))
            if all(x != x or y != y for x, y in lanes):
                return Comparison(Outcome.UNDEFINED, entry=entry, sides=(a, b))
            if all(abs(x - y) == inf for x, y in lanes):
                return Comparison(Outcome.DIFFER, entry=entry, sides=(a, b))
            is_sure &= all(x == y for x, y in lanes)
        elif gap > error + slack:
            if gap > failing_gap:
                sides = (0 * a if _is_zero(a, a1, a2) else a, 0 * b if _is_zero(b, b1, b2) else b)
                failing_gap, failure = gap, Comparison(Outcome.DIFFER, entry=entry, sides=sides)
        else:
            widest_gap, worst_error, scale = max(widest_gap, gap), max(worst_error, error), max(scale, (size - gap) / 2)
            is_zero = is_zero and _is_zero(a, a1, a2, slack) and _is_zero(b, b1, b2, slack)
    if failure:
        return failure
    if is_sure and scale and worst_error / scale <= SHARP:
        return Comparison(Outcome.AGREE, float(widest_gap / scale))
    if is_sure and is_zero and worst_error < FAINT:
        return Comparison(Outcome.AGREE, float(widest_gap))
    return Comparison(Outcome.UNSURE)


def _is_zero(value: Any, one: Any, other: Any, slack: Any = 0) -> bool:
    return bool(abs(value) <= SAFETY * (abs(one - value) + abs(other - value)) + slack)


def _rows(lanes: Array, count: int) -> list[tuple[Any, Any, Any]]:
    """The three lanes of each entry. A constant has one lane, and a single entry stands for all."""
    rows = list(zip(*lanes.tolist() * (3 // len(lanes))))
    return rows if len(rows) == count else rows * count
