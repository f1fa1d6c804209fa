"""One claim at one point: first in float64, and in high precision when that leaves a doubt or finds a fault."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..budget import Deadline
from ..terms import Term
from .arithmetic import Arithmetic, Array, TooLarge
from .comparison import Comparison, Outcome, compare
from .evaluator import Evaluator
from .graph import Graph, Node
from .points import Point
from .survey import Survey

MOST_DIGITS = 3000
_CANCELLING = frozenset(["add", "sub", "sum", "matmul", "einsum", "cumsum", "det", "log", "sin", "cos", "cholesky"])
_PROBES = 12  # entries of a gradient that is too large to take whole


class Evidence(NamedTuple):
    """What high precision shows."""

    point: Point
    comparison: Comparison
    evaluator: Evaluator
    sides: tuple[Array, ...] = ()
    entries: Array | None = None  # the flat positions that `sides` hold, if not all


class Trial:
    def __init__(
        self,
        graph: Graph,
        left: Term,
        right: Term,
        domain: Term,
        deadline: Deadline,
        variants: Sequence[tuple[Term, Term]] = (),
    ) -> None:
        """Each of `variants` is the claim with one rounded constant moved by as much as it may be off."""
        self.graph, self.deadline = graph, deadline
        self.left, self.right, self.domain = graph.node(left), graph.node(right), graph.node(domain)
        self.variants = [(graph.node(a), graph.node(b)) for a, b in variants]
        self.survey = Survey(self.domain, self.left, self.right)

    def evaluator(self, point: Point) -> Evaluator:
        return Evaluator(self.graph, point, Arithmetic())

    def look(self, evaluator: Evaluator) -> Comparison:
        """What float64 shows. It can confirm, but only suggest a failure."""
        comparison = self._attempt(evaluator).comparison
        if comparison.outcome is Outcome.AGREE and self._is_fragile(evaluator):
            return Comparison(Outcome.UNSURE)
        return comparison

    def _is_fragile(self, evaluator: Evaluator) -> bool:
        """Whether mere rounding may have reached a denominator, a logarithm or a mask."""
        nodes = [node for node in self.survey.guarded if node in evaluator.values]
        if not any(node.op in _CANCELLING or node.op == "inv" for node in nodes):
            return False
        sizes = abs(np.concatenate([evaluator.values[node] for node in nodes], None))
        sums = abs(np.concatenate([[1], *[evaluator.values[node] for node in nodes if node.op in _CANCELLING]], None))
        return bool(sums.min(where=sums > 0, initial=1) < 1e-11 * sizes.max(where=sizes < np.inf, initial=1))

    def settle(self, point: Point, digits: int = 0) -> Evidence:
        """What high precision shows, with digits to spare over the range of all the magnitudes that it meets."""
        from .precise import Precise

        orders = max(self.survey.order, 1) + 2
        digits = max(digits, 16 * orders)
        while True:
            evaluator = Evaluator(self.graph, point, math := Precise(digits))
            evidence = self._attempt(evaluator)
            for value in evaluator.values.values():
                math.note(value[0:1])
            needed = orders * (math.greatest - math.least + 10)
            if needed <= digits:
                return evidence
            if needed > MOST_DIGITS:
                return Evidence(point, Comparison(Outcome.UNSURE), evaluator)
            digits = needed + 4 * orders

    def refute(self, point: Point) -> Evidence:
        """`settle`, with a failure counted only if it is there again at twice the digits."""
        first = self.settle(point)
        if not first.comparison.fails:
            return first
        second = self.settle(point, 2 * first.evaluator.math.digits)
        if second.comparison.outcome is first.comparison.outcome or not second.comparison.fails:
            return second
        return second._replace(comparison=Comparison(Outcome.UNSURE))

    def _attempt(self, evaluator: Evaluator) -> Evidence:
        evaluator.deadline = self.deadline
        with evaluator.math.context():
            try:
                return self._compare(evaluator, None)
            except TooLarge:
                gradients = [n.value for n in (self.left, self.right) if n.value.op in ("grad", "vjp")]
            try:
                if gradients:
                    size = np.prod(evaluator.point.shape(gradients[0].term.shape), dtype=int)
                    return self._compare(evaluator, np.unique(np.linspace(0, size - 1, _PROBES, dtype=int)))
            except TooLarge:
                pass
        return Evidence(evaluator.point, Comparison(Outcome.TOO_LARGE), evaluator)

    def _compare(self, evaluator: Evaluator, entries: Array | None) -> Evidence:
        def flat(node: Node) -> Array:
            if entries is not None and node.value.op in ("grad", "vjp") and node not in evaluator.values:
                for arg in node.value.args:
                    evaluator.lanes(arg)
                return evaluator.derivative(node.value, evaluator.values, entries)
            lanes = evaluator.lanes(node)
            lanes = lanes.reshape(len(lanes), -1)
            return lanes if entries is None or lanes.shape[1] == 1 else lanes[:, entries]

        domain = flat(self.domain)
        if (domain != domain).any():
            return Evidence(evaluator.point, Comparison(Outcome.OUTSIDE), evaluator)
        left, right = domain if self.left is self.domain else flat(self.left), flat(self.right)
        allowance = sum(abs(flat(a)[0] - flat(b)[0] - left[0] + right[0]) for a, b in self.variants)
        comparison = compare(left, right, evaluator.math, allowance)
        return Evidence(evaluator.point, comparison, evaluator, (left, right), entries)
