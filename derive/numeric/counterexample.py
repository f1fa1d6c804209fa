"""Writes a failure down: the numbers that were used, exactly, and both sides to the digit at which they part."""

from decimal import Context, Decimal
from typing import Any

import numpy as np

from ..report import Counterexample
from .arithmetic import Array
from .survey import LONG
from .trial import Evidence, Trial

_MOST_PRINTED = 256  # entries of one value
_MOST_DIGITS = 40


def describe(trial: Trial, failure: Evidence) -> Counterexample:
    evaluator, survey, point = failure.evaluator, trial.survey, failure.evaluator.point
    shape = max(trial.left.term.shape, trial.right.term.shape, key=len)
    left, right = map(Decimal, failure.comparison.sides)
    digits = 6
    if left.is_finite() and right.is_finite():
        digits = max(digits, max(abs(left), abs(right)).adjusted() - (left - right).adjusted() + 3)
    with evaluator.math.context():
        values = {v.params["name"]: evaluator.lanes(trial.bench.graph.node(v))[:1] for v in survey.variables}
    notes = [f"along an axis of length {n}, the last entry shown repeats to the end" for n in survey.foldable]
    for name, value in values.items():
        if value.size > _MOST_PRINTED:
            values[name] = value[(slice(LONG),) * value.ndim]
            notes.append(f"only the first {LONG} entries along each axis of {name} are shown")
    if digits > _MOST_DIGITS:
        notes.append(f"lhs - rhs is {_text(left - right, 6)}")
    return Counterexample(
        dims={name: point.sizes[name] for name in survey.names},
        values={name: _texts(value[0]) for name, value in values.items()},
        functions={function.name: str(point.wave(function)) for function in survey.functions},
        index=[int(position) for position in np.unravel_index(failure.comparison.entry, point.shape(shape))],
        lhs=_text(left, min(digits, _MOST_DIGITS)),
        rhs=_text(right, min(digits, _MOST_DIGITS)),
        note="; ".join(notes) or None,
    )


def _texts(value: Array | Decimal) -> Any:
    return [_texts(part) for part in value] if isinstance(value, np.ndarray) else _text(Decimal(str(value)), 17)


def _text(value: Decimal, digits: int) -> str:
    if not value.is_finite():
        return "undefined" if value.is_nan() else str(float(value))
    short = value.normalize(Context(digits)) or Decimal(0)
    return f"{short:f}" if -6 <= short.adjusted() < max(digits, 9) else f"{short:e}"
