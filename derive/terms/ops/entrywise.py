"""Arithmetic, comparisons and scalar functions, with NumPy's broadcasting."""

from collections.abc import Callable
from fractions import Fraction

from ..shapes import broadcast_operands, same_shape
from ..term import Term, build, register

SYMBOLS = {
    **{"add": "+", "sub": "-", "mul": "*", "div": "/", "pow": "**"},
    **{"gt": ">", "ge": ">=", "eq": "==", "lt": "<", "le": "<=", "ne": "!="},
}


def _operator(name: str, definition: Callable[[Term, Term], Term] | None = None) -> None:
    register(name, 2, broadcast_operands, definition, entrywise=True, builtin=False)


def _function(name: str, slope: Callable[[Term, Term], Term], definition: Callable[[Term], Term] | None = None) -> None:
    register(name, 1, same_shape, definition, entrywise=True, slope=slope)


def _larger(a: Term, b: Term) -> Term:
    """At a tie a constant wins, so that `maximum(0, x)` and `maximum(x, 0)` are both `relu(x)`."""
    a, b = (b, a) if a.op == "number" else (a, b)
    return build("where", build("gt", a, b), a, b)


def _smaller(a: Term, b: Term) -> Term:
    a, b = (b, a) if a.op == "number" else (a, b)
    return build("where", build("gt", b, a), a, b)


for _primitive in ("add", "sub", "mul", "div", "pow", "gt", "ge", "eq"):
    _operator(_primitive)
_operator("lt", lambda a, b: build("gt", b, a))
_operator("le", lambda a, b: build("ge", b, a))
_operator("ne", lambda a, b: 1 - build("eq", a, b))
register("neg", 1, same_shape, entrywise=True, builtin=False)

_function("exp", lambda x, y: y)
_function("log", lambda x, y: 1 / x)
_function("sin", lambda x, y: build("cos", x))
_function("cos", lambda x, y: -build("sin", x))
_function("tanh", lambda x, y: 1 - y**2)
_function("sigmoid", lambda x, y: y * (1 - y))
_function("softplus", lambda x, y: build("sigmoid", x))
_function("erf", lambda x, y: 2 * build("exp", -(x**2)) / build("sqrt", build("pi")))
_function("sqrt", lambda x, y: 1 / (2 * y), lambda x: x ** Fraction(1, 2))
_function("sinh", lambda x, y: build("cosh", x), lambda x: (build("exp", x) - build("exp", -x)) / 2)
_function("cosh", lambda x, y: build("sinh", x), lambda x: (build("exp", x) + build("exp", -x)) / 2)
_function("sign", lambda x, y: 0 * x, lambda x: build("gt", x, 0) - build("gt", 0, x))
_function("abs", lambda x, y: build("sign", x), lambda x: x * build("sign", x))
_function("relu", lambda x, y: build("gt", x, 0), lambda x: build("maximum", x, 0))

# where(c, a, b) is a wherever c is not zero. The branch that is not taken need not be defined.
register("where", 3, broadcast_operands, entrywise=True)
register("xlogy", 2, broadcast_operands, entrywise=True)  # x log y, and 0 where x is 0
register("maximum", 2, broadcast_operands, _larger, entrywise=True)
register("minimum", 2, broadcast_operands, _smaller, entrywise=True)
register("clip", 3, broadcast_operands, lambda x, lo, hi: _smaller(_larger(x, lo), hi), entrywise=True)
