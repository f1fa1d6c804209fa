"""What the prover answers."""

from typing import NamedTuple

from ..terms import Term
from ..terms.formula import Formula, Letter


class Condition(NamedTuple):
    """Something that a proof takes for granted about every entry of `term`.

    `positive`, `nonnegative`: the domain of the leftmost side. `nonzero`, `invertible`: that, or a failure that
    is set aside for being rare. `definite`: positive definite. `no-kink`: `term` is not 0. `no-tie`: the `max`
    that `term` is has one winner.
    """

    relation: str
    term: Term


class Proof(NamedTuple):
    """The sides are equal at all sizes, under the conditions. Whether any point meets those is not part of it."""

    conditions: tuple[Condition, ...]


class NoProof(NamedTuple):
    """`remainder`, if the prover got that far, is what is left of `left - right` at the entry `letters`."""

    code: str  # remainder, domain, tie, unsupported, too-large
    reason: str
    remainder: Formula | None = None
    letters: tuple[Letter, ...] = ()
    term: Term | None = None  # the operation that the reason is about
