"""The two number systems that every rule runs on: float64, and decimals of any length in object arrays.

In both, NaN means undefined and spreads entry by entry.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from fractions import Fraction
from math import erf, pi
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, Any]


class TooLarge(Exception):
    """The arrays of an evaluation would pass the limit of its arithmetic."""


class Arithmetic:
    """Float64. `Precise` overrides what is particular to a number system, and inherits the algorithms."""

    limit = 20_000_000  # entries that one evaluation may hold
    nan: Any = np.nan
    eps: Any = 2.0**-52  # the relative error of one operation
    rounding: Any = 4 * eps  # a relative gap that rounding may cause even where the lanes do not part
    shift: Any = 2.0**-38  # how far the outer lanes lie from the point
    singular = False  # whether a zero denominator, a singular matrix or a kink has been met
    untypical = False  # whether a fold has made a tie that a typical point would not have

    exp: Callable[[Array], Array] = np.exp
    ln: Callable[[Array], Array] = np.log
    sqrt: Callable[[Array], Array] = np.sqrt
    sin: Callable[[Array], Array] = np.sin
    cos: Callable[[Array], Array] = np.cos
    tanh: Callable[[Array], Array] = np.tanh
    add: Callable[[Array, Array], Array] = np.add
    subtract: Callable[[Array, Array], Array] = np.subtract
    raised: Callable[[Array, Array], Array] = np.power

    def context(self) -> AbstractContextManager[Any]:
        return np.errstate(all="ignore")

    def lift(self, values: Any) -> Array:
        return np.asarray(values, float)

    def number(self, value: Fraction | int) -> Array:
        try:
            return np.array([value.numerator / value.denominator])
        except OverflowError:
            return np.array([np.nan])

    def pi(self) -> Array:
        return np.array([pi])

    def step(self, order: int) -> Any:
        """The step that balances truncation, h², against rounding, eps / h^order."""
        return 2.0 ** -(49 // (order + 2))

    def erf(self, x: Array) -> Array:
        return self.lift(np.frompyfunc(erf, 1, 1)(x))

    def summed(self, total: Callable[..., Array], *operands: Array) -> Array:
        """`total(*operands)`, which adds up products of their entries."""
        return total(*operands)

    def tied(self, a: Array, b: Array) -> Array:
        """`a`, made equal to `b` where it is known that only rounding parts them."""
        return a

    def undefined_where(self, mask: Array, x: Array) -> Array:
        return np.where(mask, self.nan, x) if np.count_nonzero(mask) else x

    def nonzero(self, x: Array) -> Array:
        if np.count_nonzero(x) == x.size:
            return x
        self.singular = True
        return np.where(x == 0, self.nan, x)

    def log(self, x: Array) -> Array:
        return self.ln(np.where(x > 0, x, self.nan))

    def inv(self, matrix: Array) -> Array:
        try:
            return np.linalg.inv(matrix)
        except np.linalg.LinAlgError:
            return self.eliminate(matrix)[0]

    def det(self, matrix: Array) -> Array:
        return self.lift(np.linalg.det(matrix))

    def eliminate(self, matrix: Array) -> tuple[Array, Array]:
        """The inverse and the determinant, by Gauss-Jordan elimination with partial pivoting."""
        *batch, n, _ = matrix.shape
        each = np.arange(np.prod(batch))
        rows = np.concatenate([matrix, np.broadcast_to(self.lift(np.eye(n)), matrix.shape)], -1)
        rows, det = rows.reshape(each.size, n, 2 * n), self.lift(np.ones(each.size))
        for k in range(n):
            best = k + abs(rows[:, k:, k]).argmax(1)
            row = rows[each, best]
            rows[each, best] = rows[:, k]
            det = det * np.where(best == k, row[:, k], -row[:, k])
            row = row / np.where(row[:, k] == 0, 1, row[:, k])[:, None]
            rows = self.subtract(rows, rows[:, :, k, None] * row[:, None])
            rows[:, k] = row
        det = self.undefined_where((matrix != matrix).any((-2, -1)), det.reshape(batch))
        return rows[:, :, n:].reshape(matrix.shape) + 0 * self.nonzero(det)[..., None, None], det

    def cholesky(self, matrix: Array) -> Array:
        """The lower factor of the symmetric part, wholly undefined unless that is positive definite."""
        rest = (matrix + matrix.mT) / 2
        factor = 0 * rest
        for k in range(matrix.shape[-1]):
            column = rest[..., 0] / self.sqrt(self.nonzero(rest[..., :1, 0]))
            factor[..., k:, k] = column
            rest = self.subtract(rest[..., 1:, 1:], column[..., 1:, None] * column[..., None, 1:])
        return np.asarray(factor + 0 * factor[..., -1:, -1:])
