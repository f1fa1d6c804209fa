"""Why a step is wrong, and what to write in its place."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..budget import Deadline
from ..notation.proof import proof_text
from ..terms import Claim, Problem, sides_fit
from .records import Advice, Change, Spell

if TYPE_CHECKING:
    from ..verdicts import Decision, Judge


def advise(
    problem: Problem,
    claim: Claim,
    step: int,
    decision: Decision | None,
    judge: Judge,
    deadline: Deadline,
    spell: Spell = proof_text,
) -> Advice:
    """Advice on a refuted or ill-shaped step, counted from 1. `decision` is None where the shapes did not fit."""
    if claim.shape is not None:
        return Advice(shape=None if claim.sides[0].fault else claim.sides[0].shape)
    left, right = claim.sides[step - 1 : step + 1]
    for fix, slip, help in (-right, "the sign is wrong", "negate it"), (right.T, "it is transposed", "transpose it"):
        fits = not (left.fault or fix.fault) and sides_fit(left, fix)
        if fits and judge.decide(left, fix, claim.sides[0], deadline).verdict == "proved":
            return Advice(fix, (Change(right, fix),), slip, help, small=True)
    return Advice()
