"""The symbols of one problem. Each gets an identifier for messages, and keeps its own name as its LaTeX."""

import re
from collections.abc import Mapping
from typing import Any

from sympy import Add, Basic, Expr, MatrixSymbol, Mul, Pow, Symbol, floor
from sympy.core.function import UndefinedFunction

from ...terms import ZERO, Dim, Function, InputError, Problem, Term, dim, size_of
from .objects import meaning_of


class Names:
    def __init__(self, problem: Problem, namespace: Mapping[str, object]) -> None:
        self.problem = problem
        nameable = Symbol | MatrixSymbol | UndefinedFunction
        public = [(value, name) for name, value in namespace.items() if not name.startswith("_")]
        self.variables = {value: name for value, name in reversed(public) if isinstance(value, nameable)}
        self.assigned = {name: number for number, name in enumerate(namespace)}
        self.objects: dict[str, Any] = {}  # by identifier
        self.identifiers: dict[Any, str] = {}
        self.originals: dict[Term, Expr] = {}  # what each term was read from

    def identifier(self, symbol: Any) -> str:
        """The first Python variable that holds the symbol, so that a fix can be pasted; else its own name."""
        if symbol not in self.identifiers:
            own = symbol.name
            name = own if own.isidentifier() else "_".join(re.findall(r"[^\W_]+", own))
            name = self.variables.get(symbol, name if name.isidentifier() else f"x{name}")
            while name in self.objects:
                name += "_"
            self.objects[name], self.identifiers[symbol] = symbol, name
            if not own.isidentifier() or (len(own) == 1 and own != name):
                self.problem.latex[name] = own
        return self.identifiers[symbol]

    def position(self, name: str) -> tuple[int, int]:
        """Sorts the inputs first, as their variables were assigned; then the definitions, as they were made."""
        meaning = meaning_of(self.objects[name])
        return (1, meaning.serial) if meaning and meaning.value is not None else (0, self.assigned.get(name, 0))

    def function(self, function: Any) -> Function:
        """A function of SymPy's own making maps into the positive numbers if it was declared `positive`."""
        name = self.identifier(function)
        into = getattr(function, "into", "Positive" if function.is_positive is True else "Real")
        return self.problem.functions.setdefault(name, Function(name, into))

    def dim(self, size: Basic) -> Dim:
        if size.is_Integer:
            return dim(int(size))
        if isinstance(size, Symbol):
            self.problem.reserved.add(name := self.identifier(size))
            return dim(name)
        if isinstance(size, Add):
            return sum(map(self.dim, size.args), ZERO)
        if isinstance(size, Mul):
            return size_of(map(self.dim, size.args))
        if isinstance(size, Pow) and size.exp.is_Integer and size.exp > 0:
            return size_of([self.dim(size.base)] * int(size.exp))
        if isinstance(size, floor):
            dividend, divisor = size.args[0].as_numer_denom()
            return self.dim(dividend) // self.dim(divisor)
        raise InputError("dim", f"`{size}` is not a size", help="a size is a sum or product of integers and dims")

    def size(self, size: Dim) -> Expr:
        """The way back."""

        def factor(part: Any) -> Expr:
            if isinstance(part, str):
                return self.objects.get(part) or Symbol(part, integer=True, positive=True)
            return floor(self.size(part.dividend) / self.size(part.divisor))

        return Add(*[Mul(coefficient, *map(factor, product)) for product, coefficient in size.terms])
