"""A term as the Python that builds it from the user's own variables, so that a fix can be pasted."""

from typing import Any

import sympy as sp
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from ...notation.proof import proof_text
from ...terms import InputError, Term
from .names import Names
from .objects import ENTRY, Smooth, smooth
from .writing import to_sympy

_CALLED = (
    *(sp.HadamardProduct, sp.HadamardPower, sp.KroneckerProduct, sp.DiagMatrix, sp.DiagonalOf, sp.MatrixSlice),
    *(sp.OneMatrix, sp.ZeroMatrix, sp.Identity),
)


def sympy_text(term: Term, names: Names) -> str:
    """In proof syntax where SymPy has no such notion."""
    try:
        return str(_Python(names).doprint(to_sympy(term, names)))
    except InputError:
        return proof_text(term)


class _Python(StrPrinter):
    """SymPy's own `str` writes `a.*b` and `Lambda(t, g(t)).(z)`, which are not Python, and `1/3`, which is rounded."""

    def __init__(self, names: Names) -> None:
        super().__init__()
        self.names, self.entry = names, "t"
        while self.entry in names.objects:
            self.entry += "_"

    def _print(self, e: Any, **options: Any) -> str:
        match e:
            case sp.Symbol() | sp.MatrixSymbol():
                return self.entry if e == ENTRY else self.names.identifiers.get(e, str(e.name))
            case sp.Rational() if e.q != 1:
                return f"Rational({e.p}, {e.q})"
            case sp.BlockMatrix():
                return f"BlockMatrix({self._print(e.blocks.tolist())})"
            case sp.Lambda():
                return f"lambda {', '.join(map(self._print, e.variables))}: {self._print(e.expr)}"
            case sp.MatAdd():
                addends = sorted(map(self._print, e.args), key=lambda text: text.startswith("-"))
                return addends[0] + "".join(f" - {t[1:]}" if t.startswith("-") else f" + {t}" for t in addends[1:])
            case sp.MatMul():
                return self._product(e)
            case sp.Inverse() | sp.Transpose():
                return f"{self._subject(e.arg)}.{'I' if isinstance(e, sp.Inverse) else 'T'}"
            case Smooth():
                root = self.names.identifiers.get(smooth(e.root, e.into), e.root)
                return f"{root}{'.prime' * e.order}({self._print(e.args[0])})"
            case ElementwiseApplyFunction():
                return self._applied(e.function(ENTRY), e.expr)
        if isinstance(e, _CALLED):
            return f"{type(e).__name__}({', '.join(map(self._print, e.args))})"
        return str(super()._print(e, **options))

    def _applied(self, formula: sp.Expr, x: sp.Expr) -> str:
        body = self._print(formula)
        function = body.removesuffix(f"({self.entry})") if formula.args == (ENTRY,) else f"lambda {self.entry}: {body}"
        if x.shape == (1, 1):  # `applyfunc` would hand the function the matrix, not its entry
            return f"entrywise({function}, {self._print(x)})"
        return f"{self._subject(x)}.applyfunc({function})"

    def _subject(self, e: sp.Expr) -> str:
        return f"({self._print(e)})" if isinstance(e, sp.MatAdd | sp.MatMul | sp.MatPow) else self._print(e)

    def _product(self, e: sp.MatMul) -> str:
        scale, matrices = e.as_coeff_matrices()
        negative = scale.could_extract_minus_sign()
        above, below = sp.fraction(-scale if negative else scale)
        factors = [self.parenthesize(above, PRECEDENCE["Add"])] * (above != 1)
        factors += [f"({self._print(m)})" if isinstance(m, sp.MatAdd) else self._print(m) for m in matrices]
        divisor = "" if below == 1 else f" / {self.parenthesize(below, PRECEDENCE['Mul'])}"
        return f"{'-' * negative}{' * '.join(factors)}{divisor}"
