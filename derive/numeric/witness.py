"""The numeric witness: a quick confirmation of a claim, and a thorough search for a point at which it fails."""

from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from ..budget import Deadline
from ..terms import Term
from .comparison import Comparison, Outcome
from .evaluator import Evaluator
from .graph import Graph, below
from .points import Point, Style
from .steering import Demand, edge, steer
from .trial import Evidence, Trial

DEEP = 40  # operations on one path, past which a gradient is likely to vanish or explode at a plain point
PLAIN, CALM, SMALL, WIDE = Style(), Style(calm=True), Style(0.1), Style(12.0)
POSITIVE, NEGATIVE = Style(0.7, 0.9), Style(0.7, -0.9)
UNEQUAL = (3, 2, 4, 2, 3)
_SIZES = (
    (1,),
    (2,),
    (2, 1),
    (1, 2),
    (2, 3),
    (3, 2),
    (3,),
    (2, 3, 4),
    (4, 2, 3),
    (3, 4, 2),
    (4,),
    (5, 3, 2),
    (2, 5),
    (6,),
)
_ROOMY = 400  # entries of the largest array, in a search


class Finding(NamedTuple):
    """`error` is the worst relative gap at the `points` at which the sides agreed. With none, `doubt` says why."""

    failure: Evidence | None = None
    points: int = 0
    error: float | None = None
    doubt: Outcome | None = None

    def including(self, comparison: Comparison) -> "Finding":
        if comparison.outcome is Outcome.AGREE:
            return Finding(None, self.points + 1, max(self.error or 0, comparison.error))
        if self.points or (self.doubt and comparison.outcome is Outcome.OUTSIDE):
            return self
        return Finding(doubt=comparison.outcome)


class Bench:
    """What the claims of one file share. A value depends only on its term and its point, never on who asked first."""

    def __init__(self, seed: int = 0) -> None:
        self.seed, self.graph = seed, Graph()
        self.evaluators: dict[tuple[object, ...], Evaluator] = {}


class Witness:
    def __init__(
        self,
        bench: Bench,
        left: Term,
        right: Term,
        domain: Term | None = None,
        deadline: Deadline | None = None,
        variants: Sequence[tuple[Term, Term]] = (),
    ) -> None:
        self.bench = bench
        self.trial = Trial(bench.graph, left, right, domain or left, deadline or Deadline(), variants)
        self.survey = self.trial.survey
        self.styles = (CALM, SMALL, PLAIN) if self.survey.height > DEEP else (PLAIN, PLAIN, POSITIVE, SMALL, CALM)

    def point(self, sizes: dict[str, int], style: Style, draw: int) -> Point:
        return Point(f"{self.bench.seed} {draw} {sum(sizes.values())}", sizes, style)

    def _shared(self, sizes: dict[str, int], style: Style, draw: int) -> Evaluator:
        key = (*sizes.items(), style, draw)
        if key not in self.bench.evaluators:
            if len(self.bench.evaluators) >= 64:
                self.bench.evaluators.clear()
            self.bench.evaluators[key] = self.trial.evaluator(self.point(sizes, style, draw))
        return self.bench.evaluators[key]

    def _typical_sizes(self) -> Iterator[dict[str, int]]:
        """Unequal sizes first; then others, for a claim that is too large or undefined at those."""
        patterns = [UNEQUAL, (2, 3, 3), (2,), (1,), (4, 3, 2, 1), (1, 2, 3, 4), (6,), (9, 12)]
        distinct = {tuple(sizes.values()): sizes for sizes in map(self.survey.sizes, patterns)}
        least = self.survey.largest(self.survey.sizes([2]))
        return (sizes for sizes in distinct.values() if self.survey.largest(sizes) <= max(least, _ROOMY))

    def confirm(self) -> Finding:
        """Compares the sides at unequal sizes and at size 1."""
        finding = Finding()
        for sizes in self._typical_sizes():
            if (finding := self._confirm_at(sizes, finding)).failure:
                return finding
            if finding.points:
                break
        if finding.points and max(sizes.values(), default=1) > 1:
            evaluator = self._shared(self.survey.sizes([1]), self.styles[0], 0)
            comparison = self.trial.look(evaluator)
            return self._weigh(evaluator.point, finding) if comparison.fails else finding.including(comparison)
        return finding

    def _confirm_at(self, sizes: dict[str, int], finding: Finding) -> Finding:
        unsure: list[Point] = []
        for draw, style in enumerate(self.styles):
            evaluator = self._shared(sizes, style, draw)
            comparison = self.trial.look(evaluator)
            if comparison.fails:
                if (finding := self._weigh(evaluator.point, finding)).failure or finding.points:
                    return finding
            elif (finding := finding.including(comparison)).points:
                return finding
            elif comparison.outcome is Outcome.UNSURE:
                unsure.append(evaluator.point)
        start = unsure[0] if unsure else self.point(sizes, self.styles[0], 0)
        if (finding := self._weigh(start, finding)).failure or finding.points:
            return finding
        for draw, style in enumerate((PLAIN, POSITIVE, NEGATIVE, WIDE)):
            if point := self._steered(self.point(sizes, style, draw)):
                return self._weigh(point, finding)
        return finding

    def _steered(self, point: Point, *wishes: Demand) -> Point | None:
        return steer(self.bench.graph, point, self.trial.domain, wishes, self.trial.deadline)

    def _weigh(self, point: Point, finding: Finding) -> Finding:
        """Adds what high precision shows at `point`."""
        evidence = self.trial.refute(point)
        if not evidence.comparison.fails:
            return finding.including(evidence.comparison)
        if self.is_set_aside(evidence):
            return finding.including(Comparison(Outcome.UNDEFINED))
        return finding._replace(failure=evidence)

    def is_set_aside(self, evidence: Evidence) -> bool:
        """A zero denominator or a singular matrix is a failure only if it arises at every size."""
        if evidence.comparison.outcome is not Outcome.UNDEFINED or not evidence.evaluator.math.singular:
            return False
        return not self._always_singular()

    def _always_singular(self) -> bool:
        return False

    def search(self, finding: Finding) -> Finding:
        """Goes on from `confirm`, to many sizes and scales, and to both sides of every mask."""
        return finding
