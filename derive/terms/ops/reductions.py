"""Reductions and normalisations along axes. Only `sum` and `max` are primitive."""

from collections.abc import Callable
from typing import Any

from ..dims import ONE, Shape, size_of
from ..shapes import axes_of, normalised_axis
from ..term import ShapeError, Term, build, register

Axis = int | tuple[int, ...] | None


def _reduced_shape(term: Term) -> Shape:
    shape = term.args[0].shape
    axes = axes_of(term.params["axis"], shape)
    if term.op in ("max", "min") and not all(shape[a].positive for a in axes):
        raise ShapeError("empty", f"`{term.op}` runs over an axis that is empty at some sizes")
    if term.params["keepdims"]:
        return tuple([ONE if a in axes else d for a, d in enumerate(shape)])
    return tuple([d for a, d in enumerate(shape) if a not in axes])


def _mean(x: Term, axis: Axis, keepdims: bool) -> Term:
    return build("sum", x, axis=axis, keepdims=keepdims) / size_of(x.shape[a] for a in axes_of(axis, x.shape))


def _variance(x: Term, axis: Axis, keepdims: bool) -> Term:
    return _mean((x - _mean(x, axis, True)) ** 2, axis, keepdims)


def _logsumexp(x: Term, **along: Any) -> Term:
    return build("log", build("sum", build("exp", x), **along))


def _reduction(name: str, definition: Callable[..., Term] | None = None) -> None:
    register(name, 1, _reduced_shape, definition, {"axis": None, "keepdims": False})


_reduction("sum")
_reduction("max")
_reduction("min", lambda x, **along: -build("max", -x, **along))
_reduction("mean", _mean)
_reduction("var", _variance)
_reduction("logsumexp", _logsumexp)
_reduction("norm", lambda x, **along: build("sqrt", build("sum", x**2, **along)))


def _normalised_shape(term: Term) -> Shape:
    normalised_axis(f"`{term.op}`", term.params["axis"], term.args[0].shape)
    return term.args[0].shape


def _softmax(x: Term, axis: int | None) -> Term:
    weights = build("exp", x)
    return weights / build("sum", weights, axis=-1 if axis is None else axis, keepdims=True)


def _log_softmax(x: Term, axis: int | None) -> Term:
    return x - _logsumexp(x, axis=-1 if axis is None else axis, keepdims=True)


register("softmax", 1, _normalised_shape, _softmax, {"axis": None})  # None: the last axis, by default
register("log_softmax", 1, _normalised_shape, _log_softmax, {"axis": None})
