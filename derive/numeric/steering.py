"""Moves a point to where chosen quantities are positive: into a narrow domain, or across the edge of a mask.

Each round is a Gauss-Newton step on the entries that fall short of a margin. The margin starts wide, so that the
point ends well inside, and narrows when the demands cannot all be met. It only proposes points.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..terms import Term, build, postorder
from .arithmetic import Array, TooLarge
from .evaluator import Evaluator
from .graph import Node, below
from .points import DISCRETE, Point
from .trial import Trial

_ROUNDS = 24
_MOST_UNKNOWNS = 200


class Demand(NamedTuple):
    """Every entry of `sign * node` should be positive."""

    node: Node
    sign: int = 1


def edge(node: Node) -> Term | None:
    """The quantity at whose zero an operation starts to be defined."""
    term = node.term
    if node.op == "pow":
        exponent = term.args[1]
        return None if exponent.op == "number" and exponent.params["value"].denominator == 1 else term.args[0]
    if node.op == "cholesky":
        return build("einsum", term.args[0], spec="...ii->...i")
    return term.args[-1] if node.op in ("log", "sqrt", "xlogy") else None


def steer(trial: Trial, point: Point, *wishes: Demand, margin: float = 1.0) -> Point | None:
    """A point of the trial's domain that also meets the wishes: `point` itself, if it does."""
    demands, faults, previous = list(wishes), set(), np.inf
    for _ in range(_ROUNDS):
        evaluator = trial.bench.evaluator(point)
        evaluator.deadline = trial.deadline
        try:
            with evaluator.math.context():
                found = list(_origins(trial.domain, evaluator))
                if not found and all((sign * evaluator.lanes(node) > 0).all() for node, sign in wishes):
                    return point
                edges = [edge(node) for node in found if node not in faults]
                demands += [Demand(trial.bench.graph.node(term)) for term in edges if term]
                faults.update(found)
                values = np.concatenate([[], *[sign * evaluator.lanes(node)[0] for node, sign in demands]], None)
                shortfall = -np.nansum(np.minimum(values, 0))
                margin, previous = margin / 10 if shortfall > 0.9 * previous else margin, shortfall
                if margin < 1e-9 or not (moved := _step(evaluator, demands, values, margin)):
                    return None
        except TooLarge:
            return None
        point = moved
    return None


def _origins(root: Node, evaluator: Evaluator) -> Iterator[Node]:
    """The undefined nodes through which `root` is undefined. A gradient is taken to be defined if its function is."""
    root = root.value.args[0] if root.value.op in ("grad", "vjp") else root

    def undefined(nodes: Sequence[Node]) -> list[Node]:
        return [node for node in nodes if np.isnan(evaluator.lanes(node)).any()]

    return postorder(undefined([root]), lambda node: undefined(node.args))


def _step(evaluator: Evaluator, demands: list[Demand], values: Array, margin: float) -> Point | None:
    point = evaluator.point
    leaves = [node for node in below(*[demand.node for demand in demands]) if node.op == "variable"]
    unknowns = [node for node in leaves if node.term.params["kind"] not in DISCRETE]
    if not 0 < sum(point.value(node.term).size for node in unknowns) <= _MOST_UNKNOWNS:
        return None
    slopes = np.vstack([_slopes(evaluator, demands, node) for node in unknowns]).T
    short = (values < 2 * margin) & np.isfinite(values) & np.isfinite(slopes).all(1) & slopes.any(1)
    if not short.any():
        return None
    wanted = np.maximum(margin, -values[short] * 1e-3 * margin) - values[short]
    move = np.linalg.lstsq(slopes[short], wanted, rcond=1e-9)[0]
    if not abs(move).max() < 1e100:
        return None
    moved = dict(point.values)
    for node in unknowns:
        value = point.value(node.term)
        own, move = move[: value.size].reshape(value.shape), move[value.size :]
        # Unequal shares, or the entries would all land on the margin together, which is a tie.
        moved[node.term] = np.asarray(value + own + 1e-4 * margin * point.noise(node.term, "steer", value.shape))
    return point.with_values(moved)


def _slopes(evaluator: Evaluator, demands: list[Demand], x: Node) -> Array:
    """How each demanded entry (a column) changes with each entry of `x` (a row)."""
    value = evaluator.point.value(x.term)
    step = 1e-6 * (1 + abs(value).max(initial=0))
    nudge = np.multiply.outer([step, -step], np.eye(value.size)).reshape(2, value.size, 1, *value.shape)
    columns = []
    for node, sign in demands:
        ahead, behind = evaluator.nudged(node, x, nudge, evaluator.values)[:, :, 0]
        columns.append((sign * (ahead - behind) / (2 * step)).reshape(value.size, evaluator.lanes(node)[0].size))
    return np.hstack(columns)
