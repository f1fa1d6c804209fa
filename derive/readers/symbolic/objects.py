"""What SymPy lacks, as SymPy objects: symbols that carry a type or a definition, functions with a `.prime`, and
operations that stay unevaluated.

A definition hides behind an atom, so that SymPy neither rewrites it nor walks a deep network at every step.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import sympy
from sympy import Basic, Dummy, Expr, Lambda, MatrixExpr, MatrixSymbol, S, Symbol, Tuple
from sympy.core.function import AppliedUndef, UndefinedFunction
from sympy.core.kind import NumberKind
from sympy.core.symbol import Str
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction

from .places import Place

ENTRY = Dummy("t", real=True)


@dataclass(frozen=True, eq=False)
class Meaning:
    """A declared type, or a definition."""

    place: Place
    kind: str = "Real"
    axis: int | None = None
    value: Expr | None = None
    serial: int = field(default_factory=count().__next__)


class Name(Str):
    """The name of a `MatrixSymbol`, with its meaning."""

    meaning: Meaning

    def _hashable_content(self) -> tuple[str, int]:
        return self.name, self.meaning.serial


class Scalar(Symbol):
    meaning: Meaning

    def _hashable_content(self) -> tuple[str, int]:
        return self.name, self.meaning.serial

    def diff(self, *variables: Expr, **options: Any) -> Expr:
        """SymPy cannot see into a definition, and would answer 0."""
        if self.meaning.value is None:
            return super().diff(*variables, **options)
        raise TypeError(f"`{self.name}` is a definition: write `grad({self.name}, x)` or `gradient({self.name}, x)`")


def symbol(name: str, shape: tuple[Expr, ...], meaning: Meaning) -> Expr:
    atom = Name(name) if shape else Symbol.__xnew__(Scalar, name, real=True)
    atom.meaning = meaning
    return MatrixSymbol(atom, *shape) if shape else atom


def meaning_of(expression: Basic) -> Meaning | None:
    return getattr(expression.args[0] if isinstance(expression, MatrixSymbol) else expression, "meaning", None)


def shape_of(expression: Expr) -> tuple[Expr, ...]:
    return tuple(expression.shape) if expression.is_Matrix else ()


def applied(body: Expr, x: Expr) -> Expr:
    """`body`, a formula in `ENTRY`, at each entry of `x`. `applyfunc` would hand a 1 by 1 matrix over whole."""
    if not x.is_Matrix:
        return body.xreplace({ENTRY: x})
    return MatrixExpr.__new__(ElementwiseApplyFunction, Lambda(ENTRY, body), x)


class _Prime:
    def __get__(self, _: object, function: Any) -> Any:
        return smooth(function.root, function.into, function.order + 1, function.builtin)


class Smooth(AppliedUndef):
    """A scalar function, or one of its derivatives. On a matrix it acts entry by entry."""

    prime = _Prime()

    @classmethod
    def eval(cls, x: Expr) -> Expr | None:
        return applied(cls(ENTRY), x) if x.is_Matrix else None

    def fdiff(self, argindex: int = 1) -> Expr:
        return self.prime(*self.args)

    def _eval_rewrite(self, rule: object, args: tuple[Expr, ...], **hints: Any) -> Expr | None:
        """`rewrite(exp)` spells out a built-in."""
        return FORMULAS[self.root](ENTRY).diff(ENTRY, self.order).subs(ENTRY, *args) if self.builtin else None


def smooth(root: str, into: str = "Real", order: int = 0, builtin: bool = False) -> Any:
    return UndefinedFunction(root + "'" * order, (Smooth,), root=root, into=into, order=order, builtin=builtin)


FORMULAS: dict[str, Callable[[Expr], Expr]] = {
    "sigmoid": lambda t: 1 / (1 + sympy.exp(-t)),
    "softplus": lambda t: sympy.log(1 + sympy.exp(t)),
    "relu": lambda t: sympy.Max(t, 0),
}


class Operation(Expr):
    """One of the engine's operations, left unevaluated. Its args are (name, shape, options, *operands)."""

    name = property(lambda self: self.args[0].name)
    options = property(lambda self: self.args[2])  # an axis, or the formula of `entrywise`
    operands = property(lambda self: self.args[3:])

    def doit(self, **hints: Any) -> Operation:
        return self

    def _sympystr(self, printer: Any) -> str:
        operands, options = ([printer._print(part) for part in parts] for parts in (self.operands, self.options))
        arguments = [*options, *operands] if self.name == "entrywise" else [*operands, *(f"axis={a}" for a in options)]
        return f"{self.name}({', '.join(arguments)})"

    def _latex(self, printer: Any) -> str:
        name, options = self.name.replace("_", r"\_"), "".join(f"_{{{printer._print(o)}}}" for o in self.options)
        return rf"\operatorname{{{name}}}{options}\left({', '.join(map(printer._print, self.operands))}\right)"


class ScalarOperation(Operation):
    is_commutative = True
    kind = NumberKind


class MatrixOperation(Operation, MatrixExpr):
    shape = property(lambda self: tuple(self.args[1]))


def operation(name: str, shape: tuple[Expr, ...], *operands: Expr, option: object = None) -> Expr:
    options = Tuple() if option is None else Tuple(option)
    return (MatrixOperation if shape else ScalarOperation)(
        Str(name), Tuple(*shape), options, *map(expression, operands)
    )


def expression(value: object) -> Expr:
    """Numbers become SymPy's. Text is refused: SymPy would run it."""
    converted = sympy.sympify(value, strict=True)
    if converted in (S.true, S.false) or not isinstance(converted, Expr):
        raise TypeError(f"expected a SymPy expression or a number, not {value!r}")
    return converted
