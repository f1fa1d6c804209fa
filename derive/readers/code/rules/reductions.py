"""Sums, extremes and norms along axes."""

import math
import operator
from functools import partial, reduce
from typing import Any, NamedTuple

from ....terms import ONE, size_of
from ....terms.shapes import axes_of
from ..session import ACTIVE, Untraceable
from ..sizes import integer
from ..symbols import RULES, rule
from ..values import Masked, array, compute
from .arithmetic import as_mask
from .creation import arange
from .moves import flattened, moved, unsqueezed


def axes(axis: Any) -> Any:
    if isinstance(axis, tuple | list | range):
        return tuple(map(operator.index, axis))
    return None if axis is None else operator.index(axis)


def count(x: Any, axis: Any) -> Any:
    shape = array(x).dims
    return integer(size_of(shape[a] for a in axes_of(axes(axis), shape)))


def reduced(op: str, x: Any, axis: Any = None, keepdims: bool = False) -> Any:
    if not isinstance(keepdims, bool | int):
        raise TypeError("NumPy's third argument is not `keepdims`")
    if isinstance(x, Masked):
        return _reduced_selection(op, x, axes_of(axes(axis), (ONE,) * len(x.shape)), keepdims)
    if array(x).dims or array(x).library != "torch":
        return compute(op, x, axis=axes(axis), keepdims=bool(keepdims))
    return compute(op, x)  # torch lets a scalar have an axis


def _reduced_selection(op: str, x: Masked, chosen: tuple[int, ...], keepdims: bool) -> Any:
    merged = x.mask.rank - 1  # axes that the selection has fewer than the full array
    full = [a + merged * (a > x.axis) for a in chosen]
    if x.axis not in chosen:
        dropped = sum(a > x.axis for a in chosen) * (not keepdims)
        return Masked(reduced(op, x.full, full, keepdims), x.mask, x.trailing - dropped)
    if op not in ("sum", "mean", "max", "logsumexp") or (keepdims and merged):
        raise Untraceable(f"there is no rule for `{op}` of a selection by a mask")
    full += range(x.axis + 1, x.axis + 1 + merged)
    if op in ("max", "logsumexp"):
        return reduced(op, compute("where", x.marks, x.full, -math.inf), full, keepdims)
    result = reduced("sum", x.filled, full, keepdims)
    return result if op == "sum" else result / math.prod(x.shape[a] for a in chosen)


total = rule("sum")(partial(reduced, "sum"))
mean = rule("mean")(partial(reduced, "mean"))
largest = rule("max amax")(partial(reduced, "max"))
rule("min amin")(partial(reduced, "min"))
rule("logsumexp")(partial(reduced, "logsumexp"))
rule("add.reduce")(lambda x, axis=0, keepdims=False: total(x, axis, keepdims))
rule("maximum.reduce")(lambda x, axis=0, keepdims=False: largest(x, axis, keepdims))
rule("count_nonzero")(lambda x, axis=None, keepdims=False: total(as_mask(x), axis, keepdims))
rule("any")(lambda x, axis=None, keepdims=False: total(as_mask(x), axis, keepdims) > 0)
rule("all")(lambda x, axis=None, keepdims=False: total(~as_mask(x), axis, keepdims) == 0)
rule("size numel nelement")(lambda x, axis=None: math.prod(x.shape) if isinstance(x, Masked) else count(x, axis))


@rule("average")
def average(x: Any, axis: Any = None, weights: Any = None, *, keepdims: bool = False) -> Any:
    if weights is None:
        return mean(x, axis, keepdims)
    if array(weights).ndim < array(x).ndim:
        weights = weights[(slice(None),) + (None,) * (x.ndim - 1 - axis % x.ndim)]
    return total(x * weights, axis, keepdims) / total(weights * compute("ones", shape=x.dims), axis, keepdims)


@rule("prod")
def product(values: Any) -> Any:
    """Of a few values, as of a shape."""
    return reduce(operator.mul, values if isinstance(values, tuple | list) else flattened(values), 1)


@rule("var")
def variance(x: Any, axis: Any = None, *, ddof: Any = 0, keepdims: bool = False) -> Any:
    if not ddof:
        return reduced("var", x, axis, keepdims)
    return total((x - mean(x, axis, True)) ** 2, axis, keepdims) / (count(x, axis) - ddof)


@rule("torch.var")
def torch_variance(x: Any, axis: Any = None, unbiased: bool = True, keepdims: bool = False, **given: Any) -> Any:
    if isinstance(axis, bool):
        axis, unbiased = None, axis
    return variance(x, axis, ddof=given.pop("correction", int(unbiased)), keepdims=keepdims, **given)


rule("std")(lambda *args, **given: compute("sqrt", variance(*args, **given)))
rule("torch.std")(lambda *args, **given: compute("sqrt", torch_variance(*args, **given)))


@rule("var_mean")
def variance_and_mean(x: Any, axis: Any = None, unbiased: bool = True, keepdims: bool = False, **given: Any) -> Any:
    return torch_variance(x, axis, unbiased, keepdims, **given), mean(x, axis, keepdims)


class Extreme(NamedTuple):
    values: Any
    indices: Any


def _winner(op: str, x: Any, axis: Any = None, keepdims: bool = False) -> Any:
    """Where the extreme is, if it is reached once: the sum of the positions at which it is."""
    if axis is None:
        x, axis = flattened(x), 0
    one_hot = op == "max" and (x := array(x)).term.params.get("kind") == "OneHot" and _is_along(x, axis)
    marks = x if one_hot else x == reduced(op, x, axis, True)
    marks = marks if axis % x.ndim == x.ndim - 1 else moved(marks, axis, -1)
    result = total(marks * arange(x.shape[axis]), -1)
    result.kind, ACTIVE.get().winners[result.term] = "int", marks.term
    return unsqueezed(result, axis) if keepdims else result


def _is_along(x: Any, axis: int) -> bool:
    declared = x.term.params["axis"]
    return bool((axis - (-1 if declared is None else declared)) % x.ndim == 0)


def _torch_extreme(op: str, x: Any, axis: Any = None, keepdims: bool = False, *, other: Any = None) -> Any:
    if other is not None or hasattr(axis, "shape"):
        return compute(f"{op}imum", x, axis if other is None else other)
    return reduced(op, x) if axis is None else Extreme(reduced(op, x, axis, keepdims), _winner(op, x, axis, keepdims))


for _op in ("max", "min"):
    RULES[f"torch.{_op}"], RULES[f"arg{_op}"] = partial(_torch_extreme, _op), partial(_winner, _op)


@rule("torch.norm")
def vector_norm(x: Any, p: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    if p in (None, "fro", 2):
        return reduced("norm", x, axis, keepdims)
    if isinstance(p, str) or p <= 0:
        raise Untraceable(f"there is no rule for the norm {p!r}")
    if math.isinf(p):
        return largest(abs(x), axis, keepdims)
    return total(abs(x), axis, keepdims) if p == 1 else total(abs(x) ** p, axis, keepdims) ** compute("div", 1, p)


rule("vector_norm")(lambda x, ord=None, axis=None, keepdims=False: vector_norm(x, ord, axis, keepdims))


@rule("norm")
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    if ord not in (None, "fro") and len(axes_of(axes(axis), array(x).dims)) > 1:
        raise Untraceable(f"there is no rule for the matrix norm {ord!r}")
    return vector_norm(x, ord, axis, keepdims)


def _normalised(op: str, x: Any, axis: Any = None) -> Any:
    if isinstance(x, Masked):
        logs = x - reduced("logsumexp", x, axis, len(x.shape) > 1)
        return compute("exp", logs) if op == "softmax" else logs
    if axis is None:  # SciPy then takes all entries together, and so does torch for a vector
        return _normalised(op, flattened(x), 0).reshape(x.shape)
    return compute(op, x, axis=axes(axis))


for _op in ("softmax", "log_softmax"):
    RULES[_op] = partial(_normalised, _op)
rule("cumsum")(lambda x, axis=None: compute("cumsum", flattened(x) if axis is None else x, axis=axes(axis)))


@rule("sum_to_size")
def sum_to(x: Any, *sizes: Any) -> Any:
    """Undo broadcasting."""
    shape = sizes[0] if len(sizes) == 1 and isinstance(sizes[0], tuple | list) else sizes
    if extra := tuple(range(x.ndim - len(shape))):
        x = total(x, extra)
    stretched = tuple([a for a, size in enumerate(shape) if isinstance(size, int) and size == 1])
    return total(x, stretched, True) if stretched else x
