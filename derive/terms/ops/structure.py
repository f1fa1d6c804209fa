"""Operations that move entries about. Each must fit at every size; nothing is clamped."""

from ..dims import ONE, ZERO, Dim, Shape, dim, shape_text, size_of
from ..shapes import axes_of, axis_of, replaced, require_sizes, same_shape
from ..term import REQUIRED, ShapeError, Term, build, register


def _reshaped(term: Term) -> Shape:
    source: Shape = term.args[0].shape
    target: Shape = term.params["shape"]
    total, wildcard = size_of(source), dim(-1)
    if target.count(wildcard) == 1 and (rest := total.exact_quotient(-size_of(target))):
        target = replaced(target, target.index(wildcard), rest)
    if wildcard in target or size_of(target) is not total:
        raise ShapeError("reshape", f"cannot reshape {shape_text(source)} to {shape_text(target)} at every size")
    return require_sizes(target)


def reshape(x: Term, shape: Shape) -> Term:
    return x if x.shape == shape else build("reshape", x, shape=shape)


def _sliced_shape(term: Term) -> Shape:
    return replaced(same_shape(term), term.params["axis"], term.params["length"])


def _concat_shape(term: Term) -> Shape:
    if not term.args:
        raise ShapeError("concat", "`concat` needs something to join")
    first = same_shape(term)
    axis = axis_of(term.params["axis"], first)
    for arg in term.args:
        if arg.rank != len(first) or replaced(arg.shape, axis) != replaced(first, axis):
            raise ShapeError("concat", f"cannot join {shape_text(first)} and {shape_text(arg.shape)} along axis {axis}")
    return replaced(first, axis, sum((arg.shape[axis] for arg in term.args), ZERO))


def _with_axis(shape: Shape, axis: int, size: Dim) -> Shape:
    axis = axis_of(axis, (*shape, size))
    return (*shape[:axis], size, *shape[axis:])


def _stack_shape(term: Term) -> Shape:
    if len({arg.shape for arg in term.args}) != 1:
        raise ShapeError("stack", "`stack` needs values of one shape")
    return _with_axis(same_shape(term), term.params["axis"], dim(len(term.args)))


def _stack(*parts: Term, axis: int) -> Term:
    return build("concat", *(reshape(x, _with_axis(x.shape, axis, ONE)) for x in parts), axis=axis)


def _padded_shape(term: Term) -> Shape:
    shape, widths = same_shape(term), term.params["widths"]
    if len(widths) != len(shape):
        raise ShapeError("pad", f"`pad` needs a (before, after) pair for each axis of {shape_text(shape)}")
    if not all(width.nonnegative for pair in widths for width in pair):
        raise ShapeError("pad", "a width of `pad` is negative at some sizes")
    return tuple([size + before + after for size, (before, after) in zip(shape, widths)])


def _windows_shape(term: Term) -> Shape:
    shape, width, stride = same_shape(term), term.params["size"], term.params["stride"]
    axis = axis_of(term.params["axis"], shape)
    if not (width.positive and stride.positive):
        raise ShapeError("windows", "the length and the stride of a window must be positive")
    if not (shape[axis] - width).nonnegative:
        message = f"a window of length {width} does not fit an axis of length {shape[axis]} at every size"
        raise ShapeError("windows", message, f"declare the axis as `n + {width - 1}`")
    return (*replaced(shape, axis, (shape[axis] - width) // stride + 1), width)


def _triangle_shape(term: Term) -> Shape:
    if term.args[0].rank < 2:
        raise ShapeError("triangle", f"`{term.op}` needs a matrix")
    return same_shape(term)


def _distance_above_diagonal(rows: Dim, columns: Dim) -> Term:
    return build("arange", size=columns) - reshape(build("arange", size=rows), (rows, ONE))


def _tril(x: Term, k: Dim) -> Term:
    return build("where", build("ge", k, _distance_above_diagonal(*x.shape[-2:])), x, 0)


def _triu(x: Term, k: Dim) -> Term:
    return build("where", build("ge", _distance_above_diagonal(*x.shape[-2:]), k), x, 0)


def _along_shape(term: Term) -> Shape:
    shape = same_shape(term)
    if term.op == "cumsum" and term.params["axis"] is None and len(shape) != 1:
        raise ShapeError("axis", f"`cumsum` of shape {shape_text(shape)} needs `axis=`")
    if len(axes_of(term.params["axis"], shape)) != 1 and term.op == "cumsum":
        raise ShapeError("axis", "`cumsum` takes one axis")
    return shape


def _flip(x: Term, axis: int | tuple[int, ...] | None) -> Term:
    for a in axes_of(axis, x.shape):
        x = build("slice", x, axis=a, start=x.shape[a] - 1, step=dim(-1), length=x.shape[a])
    return x


register("reshape", 1, _reshaped, params={"shape": REQUIRED})  # row-major; one dim may be -1
register("slice", 1, _sliced_shape, builtin=False)  # axis, start, step, length: out[i] = x[start + step i]
register("concat", None, _concat_shape, params={"axis": 0})
register("stack", None, _stack_shape, _stack, {"axis": 0})
register("pad", 1, _padded_shape, params={"widths": REQUIRED})  # a pair of dims for each axis
register("windows", 1, _windows_shape, params={"size": REQUIRED, "axis": -1, "stride": ONE})
register("tril", 1, _triangle_shape, _tril, {"k": ZERO})
register("triu", 1, _triangle_shape, _triu, {"k": ZERO})
register("cumsum", 1, _along_shape, params={"axis": None})
register("flip", 1, _along_shape, _flip, {"axis": None})
