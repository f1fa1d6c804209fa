"""A claim is `proved` when both witnesses say so, and `refuted` only by a point that high precision confirms."""

from dataclasses import dataclass

from .. import prover
from ..budget import Deadline, OutOfTime
from ..numeric import Bench, Finding, Outcome, Witness
from ..prover import Condition, NoProof, Proof
from ..report import Counterexample
from ..terms import Term


@dataclass(frozen=True)
class Decision:
    verdict: str  # proved, approximate, refuted or unproved
    code: str | None = None
    message: str | None = None
    conditions: tuple[Condition, ...] = ()
    counterexample: Counterexample | None = None
    error: float | None = None  # the worst relative finite-difference error
    no_proof: NoProof | None = None
    internal: bool = False  # the witnesses contradict each other


class Judge:
    """One for each file: its claims share normal forms, points and values."""

    def __init__(self, seed: int = 0) -> None:
        self.seed, self.bench = seed, Bench(seed)
        self.prover = prover.Prover() if hasattr(prover, "Prover") else None

    def decide(
        self, left: Term, right: Term, domain: Term | None = None, deadline: Deadline | None = None, brief: bool = False
    ) -> Decision:
        """Whether `left == right` wherever `domain`, by default `left`, is defined. The sides must fit in shape.

        With `brief` there is no thorough search and no counterexample, for a caller that only wants yes or no.
        """
        try:
            return self._decide(left, right, domain or left, deadline or Deadline(), brief)
        except OutOfTime:
            return Decision("unproved", "timeout", "out of time")

    def _prove(self, left: Term, right: Term, domain: Term, deadline: Deadline, quick: bool = False) -> Proof | NoProof:
        if self.prover is None:
            return NoProof("unsupported", "no prover yet")
        return self.prover.prove(left, right, domain=domain, deadline=deadline, quick=quick)

    def _decide(self, left: Term, right: Term, domain: Term, deadline: Deadline, brief: bool) -> Decision:
        from ..numeric.counterexample import describe, shrink

        witness = Witness(self.bench, left, right, domain, deadline)
        finding = witness.confirm()
        if finding.failure:
            example = None if brief else describe(witness, shrink(witness, finding.failure))
            return Decision("refuted", "counterexample", "the sides differ", counterexample=example)
        outcome = self._prove(left, right, domain, deadline)
        if isinstance(outcome, Proof) and finding.points:
            return Decision("proved", conditions=outcome.conditions, error=finding.error)
        if not finding.points:
            return Decision("unproved", "defined-nowhere", str(finding.doubt))
        return Decision("unproved", outcome.code, outcome.reason, error=finding.error, no_proof=outcome)
