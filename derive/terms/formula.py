"""Index notation for display: what the prover shows of a normal form. Nothing here is trusted."""

from __future__ import annotations

from typing import Any, NamedTuple

from .dims import Dim


class Letter(NamedTuple):
    """An index, running from 0 to `dim - 1`. A printer chooses how it is written."""

    dim: Dim
    number: int


class Formula(NamedTuple):
    """One node of a scalar formula.

    | kind       | value                   | parts                                                     |
    |------------|-------------------------|-----------------------------------------------------------|
    | `number`   | a Fraction              |                                                           |
    | `size`     | a Dim                   |                                                           |
    | `pi` `inf` |                         |                                                           |
    | `index`    | a Letter                |                                                           |
    | `entry`    | a declared or held Term | one position for each axis that is not a literal 1        |
    | `label`    | a OneHot Term           | the other positions; the place of the 1                   |
    | `add`      |                         | the terms                                                 |
    | `mul`      |                         | the factors, a number first                               |
    | `pow`      | a Fraction              | the base                                                  |
    | `function` | the name of a built-in  | the argument                                              |
    | `apply`    | (Function, order)       | the argument                                              |
    | `mask`     | `==`, `>` or `>=`       | left and right; 1 where that holds (`==`: Kronecker's δ)  |
    | `sum`      | the Letters summed over | the summand                                               |
    | `argmax`   | the Letters ranged over | the body                                                  |
    | `matrix`   | (name, row, column)     | the entry of M, then the positions in inv(M), cholesky(M) |
    """

    kind: str
    value: Any = None
    parts: tuple[Formula, ...] = ()
