"""A claim is `proved` when both witnesses say so, and `refuted` only by a point that high precision confirms.

The numbers go first, since they are cheap and spare the prover a hopeless task. The thorough search goes last.
"""

from dataclasses import dataclass, replace
from fractions import Fraction

from ..budget import Deadline, OutOfTime
from ..numeric import Bench, Outcome, Witness, describe
from ..prover import Condition, NoProof, Proof, Prover
from ..report import Counterexample
from ..terms import Term, number
from .constants import LARGEST_GAP, readings, replaced, rounded_constants

_LIMITS = {
    OutOfTime: ("timeout", "out of time"),
    MemoryError: ("memory", "out of memory"),
    RecursionError: ("too-deep", "the claim is nested too deeply"),
}
_DOUBTS = {
    Outcome.OUTSIDE: ("defined-nowhere", "no sizes and values were found at which the leftmost side is defined"),
    Outcome.UNDEFINED: ("defined-nowhere", "no sizes and values were found at which both sides are defined"),
    Outcome.UNSURE: ("unconfirmed", "the numbers are too extreme to confirm or refute it, even in high precision"),
    Outcome.TOO_LARGE: ("unconfirmed", "its arrays are too large for the numbers to confirm or refute it"),
    Outcome.SUSPECT: ("unconfirmed", "it fails with shorter axes, but its own are too long to show it: name the sizes"),
}


@dataclass(frozen=True)
class Decision:
    verdict: str  # proved, approximate, refuted or unproved
    code: str | None = None
    message: str | None = None
    conditions: tuple[Condition, ...] = ()
    counterexample: Counterexample | None = None
    error: float | None = None  # the worst relative gap between the sides, if they agreed
    no_proof: NoProof | None = None
    internal: bool = False  # the witnesses contradict each other


class Judge:
    """One for each file: its claims share normal forms, points and values."""

    def __init__(self, seed: int = 0) -> None:
        self.seed, self.bench, self.prover = seed, Bench(seed), Prover()

    def decide(
        self, left: Term, right: Term, domain: Term | None = None, deadline: Deadline | None = None, brief: bool = False
    ) -> Decision:
        """Whether `left == right` wherever `domain`, by default `left`, is defined. The sides must fit in shape.

        With `brief` there is no thorough search and no counterexample, for a caller that only wants yes or no.
        """
        witness = Witness(self.bench, left, right, domain or left, deadline or Deadline(), brief)
        try:
            return self._decide(witness)
        except tuple(_LIMITS) as limit:
            if witness.failure:
                return _refutation(witness)
            code, message = next(words for kind, words in _LIMITS.items() if isinstance(limit, kind))
            return Decision("unproved", code, message, error=witness.error if witness.points else None)

    def _prove(self, witness: Witness, quick: bool = False) -> Proof | NoProof:
        left, right, domain = witness.terms
        return self.prover.prove(left, right, domain=domain, deadline=witness.trial.deadline, quick=quick)

    def _decide(self, witness: Witness) -> Decision:
        numbers = [node.term for node in witness.survey.nodes if node.op == "number"]
        constants = rounded_constants(numbers)
        for value, (_, slack) in constants.items():
            witness.trial.tolerate(replaced(witness.terms[:2], {value: number(value + slack)}))
        witness.confirm()
        outcome = self._prove(witness, quick=witness.failure is not None)
        if not witness.failure and not (witness.points and isinstance(outcome, Proof)):
            if constants and witness.points and (decision := self._approximate(witness, constants, numbers)):
                return decision
            if not witness.brief:
                witness.search()
        if witness.failure:
            if isinstance(outcome, Proof):
                message = "internal error: the prover accepts this claim, but high precision contradicts it"
                return replace(
                    _refutation(witness), verdict="unproved", code="internal", message=message, internal=True
                )
            return replace(_refutation(witness), no_proof=outcome)
        if not witness.points:
            return Decision("unproved", *_DOUBTS[witness.doubt])
        if isinstance(outcome, Proof):
            return Decision("proved", conditions=outcome.conditions, error=witness.error)
        reason = outcome.reason
        if constants:
            reason += f"; the last digit of {' and '.join(text for text, _ in constants.values())} may be to blame"
        return Decision("unproved", outcome.code, reason, error=witness.error, no_proof=outcome)

    def _approximate(
        self, witness: Witness, constants: dict[Fraction, tuple[str, Fraction]], numbers: list[Term]
    ) -> Decision | None:
        if witness.error > 10 * LARGEST_GAP:  # the claim magnifies the rounding
            return None
        for reading in readings({value: slack for value, (_, slack) in constants.items()}, numbers):
            left, right, domain = replaced(witness.terms, {value: form.term for value, form in reading.items()})
            exact = Witness(self.bench, left, right, domain, witness.trial.deadline, brief=True)
            exact.confirm()
            if exact.points and not exact.failure and isinstance(proof := self._prove(exact), Proof):
                gap = max(max(abs(form.value / float(value) - 1) for value, form in reading.items()), 1e-16)
                taken = " and ".join(f"{constants[value][0]} for {form.text}" for value, form in reading.items())
                message = f"exact but for writing {taken}, a relative gap of {gap:.0e}"
                return Decision("approximate", "rounded-constant", message, proof.conditions, error=exact.error)
        return None


def _refutation(witness: Witness) -> Decision:
    assert witness.failure is not None
    example = None if witness.brief else describe(witness.trial, witness.failure)
    if witness.failure.comparison.outcome is Outcome.UNDEFINED:
        message = "a side is undefined at a point where the leftmost side is defined"
        return Decision("refuted", "undefined", message, counterexample=example)
    return Decision("refuted", "counterexample", "the two sides differ", counterexample=example)
