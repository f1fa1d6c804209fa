"""`x[...]` with NumPy's meaning, and the integer arrays that can stand in it."""

from enum import Enum
from types import EllipsisType
from typing import NamedTuple

from ..dims import ONE, ZERO, Dim, Shape, dim, shape_text
from ..shapes import broadcast, require_sizes
from ..term import REQUIRED, ShapeError, Term, build, register
from ..walk import postorder
from .structure import reshape


class Slice(NamedTuple):
    start: Dim | None = None
    stop: Dim | None = None
    step: Dim | None = None


class Take(Enum):
    """Stands in a key for the next integer array among the operands."""

    ARRAY = "array"


Key = tuple[Slice | Dim | Take | EllipsisType | None, ...]
_MOVES = ("named", "index", "slice", "gather", "reshape", "T", "mT", "transpose", "flip", "windows", "stop_gradient")
_COMBINES = ("where", "stack", "concat", "neg", "add", "sub", "mul")
_LONGEST_BOUND = 200  # characters: repeated squaring would give polynomials without end


def integer_range(term: Term) -> tuple[Dim, Dim] | None:
    """The least and the greatest entry that an integer array can have; None if it is not one."""
    ranges: dict[Term, tuple[Dim, Dim]] = {}
    for part in postorder([term], _sources):
        bounds = _bounds(part, [ranges[source] for source in _sources(part)])
        if not bounds or any(len(str(bound)) > _LONGEST_BOUND for bound in bounds):
            return None
        ranges[part] = bounds
    return ranges[term]


def _moves(term: Term) -> bool:
    return term.op in _MOVES or (term.op == "einsum" and [arg.rank for arg in term.args] == [term.rank])


def _sources(term: Term) -> tuple[Term, ...]:
    """The terms that the entries come from."""
    if term.op == "call" and term.expansion:
        return (term.expansion,)
    if _moves(term):
        return term.args[:1]
    return term.args[term.op == "where" :] if term.op in _COMBINES else ()


def _bounds(term: Term, ranges: list[tuple[Dim, Dim]]) -> tuple[Dim, Dim] | None:
    if term.op == "call" or _moves(term):
        return ranges[0]
    if term.op == "arange":
        return ZERO, term.params["size"] - 1
    if term.op == "variable" and term.params["kind"] == "Index":
        return ZERO, term.params["below"] - 1
    if term.op == "size":
        return term.params["dim"], term.params["dim"]
    if term.op == "number" and term.params["value"].denominator == 1:
        return (dim(int(term.params["value"])),) * 2
    if term.op in ("ones", "zeros"):
        return (ONE if term.op == "ones" else ZERO,) * 2
    if term.op in ("where", "stack", "concat"):
        lows, highs = zip(*ranges)
        least = next((low for low in lows if all((other - low).nonnegative for other in lows)), None)
        most = next((high for high in highs if all((high - other).nonnegative for other in highs)), None)
        return (least, most) if least and most else None
    if term.op == "neg":
        return -ranges[0][1], -ranges[0][0]
    if term.op in ("add", "sub", "mul"):
        a, b = ranges
        if term.op == "mul":
            return (a[0] * b[0], a[1] * b[1]) if a[0].nonnegative and b[0].nonnegative else None
        return (a[0] + b[0], a[1] + b[1]) if term.op == "add" else (a[0] - b[1], a[1] - b[0])
    return None


def _require_labels(labels: Term, size: Dim) -> None:
    if not (bounds := integer_range(labels)):
        raise ShapeError("index", "only integers can index", "declare labels as `Index(m, below=k)`")
    if not (bounds[0].nonnegative and (size - bounds[1]).positive):
        raise ShapeError("index", f"indices from {bounds[0]} to {bounds[1]} do not fit an axis of length {size}")


def _position(written: Dim, size: Dim) -> Dim:
    """A negative position counts from the end."""
    position = written + size if (-written).positive else written
    if not (position.nonnegative and (size - position).nonnegative):
        raise ShapeError("slice", f"position {written} does not fit an axis of length {size} at every size")
    return position


def _slice(x: Term, axis: int, part: Slice) -> Term:
    size, step = x.shape[axis], part.step or ONE
    if not (step.positive or (-step).positive):
        raise ShapeError("slice", f"the step {step} is zero at some sizes")
    first, last = (ZERO, size) if step.positive else (size - 1, dim(-1))
    start = _position(part.start, size) if part.start else first
    stop = _position(part.stop, size) if part.stop else last
    span, stride = (stop - start, step) if step.positive else (start - stop, -step)
    if not span.nonnegative or span is ZERO or not (step.positive or (size - start).positive):
        raise ShapeError("slice", f"the slice from {start} to {stop} does not fit an axis of length {size}")
    length = (span + stride - 1) // stride
    return x if step is ONE and length is size else build("slice", x, axis=axis, start=start, step=step, length=length)


def spelt_out(key: Key, shape: Shape) -> Key:
    """The key with a full slice for each axis that `...`, or its end, leaves out."""
    missing = len(shape) - sum(part is not None and part is not ... for part in key)
    if missing < 0 or key.count(...) > 1:
        raise ShapeError("index", f"too many indices for shape {shape_text(shape)}")
    at = key.index(...) if ... in key else len(key)
    return (*key[:at], *[Slice()] * missing, *key[at + 1 :])


def _index(x: Term, *arrays: Term, key: Key) -> Term:
    shape: list[Dim] = []
    gathered: list[int] = []
    axis, ahead = 0, None
    for part in spelt_out(key, x.shape):
        if part is None:
            shape.append(ONE)
            continue
        if isinstance(part, Slice):
            x = _slice(x, axis, part)
        elif ahead is None:
            ahead = len(shape)
        if isinstance(part, Dim):
            start = _position(part, x.shape[axis])
            if not (x.shape[axis] - start).positive:
                raise ShapeError("index", f"index {part} does not fit an axis of length {x.shape[axis]} at every size")
            x = _slice(x, axis, Slice(start, start + 1))
        else:
            if part is Take.ARRAY:
                _require_labels(arrays[len(gathered)], x.shape[axis])
                gathered.append(len(shape))
            shape.append(x.shape[axis])
        axis += 1
    x = reshape(x, tuple(shape))
    if not arrays:
        return x
    rank = len(broadcast(array.shape for array in arrays))
    others = [a for a in range(x.rank) if a not in gathered]
    x = build("gather", build("transpose", x, axes=(*gathered, *others)), *arrays)
    # The arrays' axes take the place of the integer indices if those stand together, and else come first.
    places = [n for n, part in enumerate(key) if isinstance(part, Dim | Take)]
    if not ahead or places[-1] - places[0] >= len(places):
        return x
    return build("transpose", x, axes=(*range(rank, rank + ahead), *range(rank), *range(rank + ahead, x.rank)))


def _index_shape(term: Term) -> Shape:
    assert term.expansion is not None
    return term.expansion.shape


def _gather_shape(term: Term) -> Shape:
    for labels, size in zip(term.args[1:], term.args[0].shape):
        _require_labels(labels, size)
    return broadcast(array.shape for array in term.args[1:]) + term.args[0].shape[len(term.args) - 1 :]


def _one_hot_shape(term: Term) -> Shape:
    _require_labels(term.args[0], term.params["size"])
    return (*term.args[0].shape, term.params["size"])


register("index", None, _index_shape, _index, {"key": REQUIRED}, builtin=False)
register("gather", None, _gather_shape, builtin=False)  # x[a, b, ...]: integer arrays on the leading axes
register("arange", 0, lambda term: require_sizes((term.params["size"],)), params={"size": REQUIRED})
register("one_hot", 1, _one_hot_shape, params={"size": REQUIRED})
