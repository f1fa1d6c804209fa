"""The words in which claims are stated, beside SymPy's own. Each returns a SymPy expression."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from inspect import isfunction, signature
from math import prod
from typing import Any, NamedTuple

from sympy import Dummy, Expr, Lambda, OneMatrix, S, symbols

from .objects import Meaning, expression, operation, shape_of, smooth, symbol
from .places import Place, caller


def dims(names: str) -> Any:
    """Sizes, each any positive integer: `n, p = dims("n p")`."""
    return symbols(names, integer=True, positive=True)


@dataclass(frozen=True)
class Type:
    """`Unit("y", n, 1)` is a `MatrixSymbol` with entries in (0, 1), and `Unit("p")` a scalar."""

    kind: str

    def __call__(self, name: str, *shape: Expr | int, axis: int | None = None) -> Expr:
        if len(shape) not in (0, 2):
            raise TypeError(f"`{self.kind}` takes rows and columns, or neither; a vector is an (n, 1)")
        return symbol(name, shape, Meaning(caller(), self.kind, axis))


Real, Positive, Unit, Binary = Type("Real"), Type("Positive"), Type("Unit"), Type("Binary")
Simplex, OneHot, Symmetric, PosDef = Type("Simplex"), Type("OneHot"), Type("Symmetric"), Type("PosDef")


def function(name: str, into: Type = Real) -> Any:
    """Any smooth scalar function. `g(z)` is `z.applyfunc(g)`, and `g.prime` is its derivative."""
    if into not in (Real, Unit, Positive):
        raise TypeError("a function maps into `Real`, `Unit` or `Positive`")
    return smooth(name, into.kind)


sigmoid, softplus, relu = (smooth(name, builtin=True) for name in ("sigmoid", "softplus", "relu"))


def define(name: str, value: Expr) -> Expr:
    """A symbol that stands for `value`. A gradient in it nudges it, and recomputes what is defined from it."""
    value = expression(value)
    return symbol(name, shape_of(value), Meaning(caller(), value=value))


def entrywise(formula: Callable[..., Expr], *operands: Expr) -> Expr:
    """`applyfunc` for several matrices: `entrywise(lambda y, a: y / a, y, a)`. A row or a column is broadcast."""
    shapes = [shape for x in operands if (shape := shape_of(expression(x)))]
    shape = tuple(next((size for size in sizes if size != 1), S.One) for sizes in zip(*shapes))
    names = [*signature(formula).parameters] if isfunction(formula) else []
    names = names if len(names) == len(operands) else [f"t{n}" for n in range(len(operands))]
    entries = tuple(Dummy(name, real=True) for name in names)
    return operation("entrywise", shape, *operands, option=Lambda(entries, formula(*entries)))


def broadcast(x: Expr, shape: tuple[Expr | int, Expr | int]) -> Expr:
    """A scalar, a row or a column, repeated: a bias for a batch is `b * OneMatrix(1, m)`."""
    if not (x := expression(x)).is_Matrix:
        return x * OneMatrix(*shape)
    x = OneMatrix(shape[0], 1) * x if x.rows == 1 != shape[0] else x
    return x * OneMatrix(1, shape[1]) if x.cols == 1 != shape[1] else x


def _reduction(name: str) -> Callable[..., Expr]:
    def reduced(x: Expr, axis: int | None = None) -> Expr:
        """A scalar; or a row for `axis=0`, and a column for `axis=1`."""
        if axis not in (None, 0, 1, -1):
            raise ValueError(f"a matrix has no axis {axis}")
        shape = () if axis is None else (1, x.cols) if axis == 0 else (x.rows, 1)
        return operation(name, shape, x, option=axis)

    return reduced


total, mean, var, norm, logsumexp, largest, smallest = map(
    _reduction, ("total", "mean", "var", "norm", "logsumexp", "largest", "smallest")
)


def softmax(x: Expr, axis: int | None = None) -> Expr:
    """Along each row; a column needs `axis=0`."""
    return operation("softmax", shape_of(x), x, option=axis)


def log_softmax(x: Expr, axis: int | None = None) -> Expr:
    return operation("log_softmax", shape_of(x), x, option=axis)


def grad(of: Expr, wrt: Expr) -> Expr:
    """The gradient, left unevaluated, to state a claim about. It has the shape of `wrt`."""
    return operation("grad", shape_of(wrt), of, wrt)


def vjp(of: Expr, wrt: Expr, upstream: Expr) -> Expr:
    return operation("vjp", shape_of(wrt), of, wrt, upstream)


def jacobian(of: Expr, wrt: Expr) -> Expr:
    """A row for each entry of `of` and a column for each entry of `wrt`, both read row by row."""
    return operation("jacobian", (prod(shape_of(of)), prod(shape_of(wrt))), of, wrt)


def hessian(of: Expr, wrt: Expr) -> Expr:
    return operation("hessian", (prod(shape_of(wrt)),) * 2, of, wrt)


def stop_gradient(x: Expr) -> Expr:
    return operation("stop_gradient", shape_of(x), x)


class Statement(NamedTuple):
    """A claim, still in SymPy's terms."""

    name: str
    sides: tuple[Expr, ...]
    place: Place
    shape: tuple[Expr, ...] | None = None


stated: ContextVar[list[Statement]] = ContextVar("stated")  # set while a module is being read


def claim(name: str, left: Expr, right: Expr, *further: Expr) -> Statement:
    """`left == right`; with more sides, a derivation in which each step is checked."""
    return _state(Statement(name, tuple(map(expression, (left, right, *further))), caller()))


def claim_shape(name: str, value: Expr, shape: tuple[Expr | int, ...]) -> Statement:
    return _state(Statement(name, (expression(value),), caller(), tuple(map(expression, shape))))


def _state(statement: Statement) -> Statement:
    if not isinstance(statement.name, str):
        raise TypeError('a claim starts with its name: `claim("dW", left, right)`')
    stated.get([]).append(statement)
    return statement
