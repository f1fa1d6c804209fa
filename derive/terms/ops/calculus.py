"""Derivatives. The second operand is a declared or defined value: it is nudged, one entry at a time, and
everything defined from it is recomputed."""

from ..dims import Shape, shape_text, squeezed
from ..shapes import same_shape
from ..term import ShapeError, Term, build, register

DERIVATIVES = ("grad", "vjp", "jacobian", "hessian")


def alike(a: Shape, b: Shape) -> bool:
    """Equal, or both a single entry: (), (1,) and (1, 1) are alike."""
    return a == b or not (squeezed(a) or squeezed(b))


def _nudged_shape(term: Term) -> Shape:
    value, wrt = term.args[:2]
    if wrt.name is None:
        help = 'give the value a name first: `z = ...` in a proof file, `z = define("z", ...)` in SymPy'
        raise ShapeError("wrt", f"`{term.op}` differentiates with respect to a name", help)
    if wrt.params.get("kind") == "Index":
        raise ShapeError("wrt", f"`{wrt.name}` holds integer labels, which have no derivative")
    if term.op in ("grad", "hessian") and squeezed(value.shape):
        message = f"`{term.op}` needs a value with one entry, not shape {shape_text(value.shape)}"
        raise ShapeError("not-scalar", message, "sum it, or use `vjp` or `jacobian`")
    if term.op == "vjp" and not alike(value.shape, cotangent := term.args[2].shape):
        raise ShapeError("vjp", f"`vjp` pulls {shape_text(cotangent)} back through shape {shape_text(value.shape)}")
    return wrt.shape


register("grad", 2, _nudged_shape)
register("vjp", 3, _nudged_shape)  # (y, x, dy)
register("jacobian", 2, lambda term: squeezed(same_shape(term) + _nudged_shape(term)))
register(
    "hessian", 2, lambda term: squeezed(_nudged_shape(term) * 2), lambda j, x: build("jacobian", build("grad", j, x), x)
)
register("stop_gradient", 1, same_shape, entrywise=True)
