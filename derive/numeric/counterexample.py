"""Shrinks a failure to the least sizes and the roundest numbers that still fail, and writes it down."""

from collections.abc import Iterator
from decimal import Context, Decimal
from typing import Any

import numpy as np

from ..report import Counterexample
from .arithmetic import Array
from .points import Point, Style
from .trial import Evidence
from .witness import Witness

_ROUND = (Style(1.0, 1.0, whole=True), Style(2.0, whole=True), Style(1.5, 1.5, whole=True), Style(3.0, whole=True))
_MOST_DIMS = 8  # that are shrunk one at a time
_MOST_PRINTED = 2000  # entries of one value


def shrink(witness: Witness, failure: Evidence) -> Evidence:
    """Float64 screens the candidates if it can see the failure at all. High precision has the last word."""
    trial, outcome = witness.trial, failure.comparison.outcome
    visible = trial.look(trial.evaluator(failure.point)).outcome is outcome

    def fails(point: Point) -> bool:
        return (trial.look(trial.evaluator(point)) if visible else trial.settle(point).comparison).outcome is outcome

    def is_smaller(sizes: dict[str, int]) -> bool:
        """Whether the claim fails at these sizes too, at a typical point: a round one may lie on a kink."""
        start = trail[-1]
        draws = [witness.point(sizes, start.style, draw) for draw in range(2)]
        found = next(filter(fails, [start.with_values(start.values, sizes), *draws]), None)
        trail.extend([found] if found else [])
        return found is not None

    trail = [failure.point]
    least = witness.survey.sizes([1])
    if trail[-1].sizes != least and not is_smaller(least):
        if len(least) > _MOST_DIMS:
            is_smaller({name: min(size, 2) for name, size in trail[-1].sizes.items()})
        for name in list(least)[:_MOST_DIMS]:
            sizes = trail[-1].sizes
            any(is_smaller({**sizes, name: size}) for size in range(least[name], min(sizes[name], 6)))
    for start in dict.fromkeys([trail[-1], failure.point]):
        for point in filter(fails, _rounder(witness, start)):
            evidence = trial.refute(point)
            if evidence.comparison.outcome is outcome and not witness.is_set_aside(evidence):
                return evidence
    return failure


def _rounder(witness: Witness, point: Point) -> Iterator[Point]:
    """Points of the same sizes, the roundest first."""
    for draw, style in enumerate(_ROUND * (1 if witness.survey.height > 200 else 2)):
        yield witness.point(dict(point.sizes), style, draw)
    for digits in (0, 1, 2, 3, 4, 6, 9):
        yield point.with_values({variable: np.round(value, digits) for variable, value in point.values.items()})
    yield point


def describe(witness: Witness, failure: Evidence) -> Counterexample:
    point, evaluator, survey = failure.point, failure.evaluator, witness.survey
    entry = failure.comparison.entry
    left, right = (side[0, entry if side.shape[1] > 1 else 0] for side in failure.sides)
    shape = max(witness.trial.left.term.shape, witness.trial.right.term.shape, key=len)
    index = np.unravel_index(entry if failure.entries is None else failure.entries[entry], point.shape(shape))
    digits = next((d for d in range(4, 200) if _text(left, d) != _text(right, d)), 4) + 2
    with evaluator.math.context():
        values = {v.params["name"]: _texts(evaluator.lanes(witness.bench.graph.node(v))[0]) for v in survey.variables}
    return Counterexample(
        dims={name: point.sizes[name] for name in survey.names},
        values=values,
        functions={function.name: str(point.wave(function)) for function in survey.functions},
        index=[int(position) for position in index],
        lhs=_text(left, digits),
        rhs=_text(right, digits),
    )


def _texts(value: Array | Decimal) -> Any:
    return _text(value, 17) if isinstance(value, Decimal) else [_texts(part) for part in value]


def _text(value: Decimal, digits: int) -> str:
    if not value.is_finite():
        return "undefined" if value.is_nan() else str(float(value))
    short = value.normalize(Context(digits, Emin=-(10**15), Emax=10**15))
    return (
        "0" if not short else f"{short:f}" if -5 <= short.adjusted() < max(digits, 9) else f"{short:e}".replace("+", "")
    )
