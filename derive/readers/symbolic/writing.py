"""From terms to SymPy's own matrix expressions, and to the Python that builds them. A vector becomes a column."""

from typing import Any

import sympy as sp
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.printing.str import StrPrinter

from ...notation.proof import proof_text
from ...terms import ONE, OPS, InputError, Problem, Shape, Slice, Term, postorder, squeezed
from ...terms.ops.indexing import spelt_out
from ...terms.shapes import axes_of
from .names import Names
from .objects import ENTRY, FORMULAS, Smooth, applied, operation, smooth
from .reading import FUNCTIONS, RELATIONS

_SYMPY = {name: function for function, name in FUNCTIONS.items()} | {"sqrt": sp.sqrt}
_SYMPY |= {name: smooth(name, builtin=True) for name in FORMULAS}
_RELATIONS = {name: sign for sign, name in RELATIONS.items()}


def to_sympy(term: Term, names: Names | None = None) -> sp.Expr:
    """A declared or defined value is the symbol that it was read from, or else a new one of the same name."""
    return _Writer(names or Names(Problem(""), {})).write(term)


class _Writer:
    def __init__(self, names: Names) -> None:
        self.names = names
        self.done: dict[Term, sp.Expr] = {}

    def write(self, root: Term) -> sp.Expr:
        for term in postorder([root], _needs, self.done):
            if term.fault or term.rank > 2:
                raise InputError("unsupported", "SymPy's matrix expressions have two axes, and shapes that fit")
            self.done[term] = self._written(term)
        return self.done[root]

    def _grid(self, shape: Shape) -> tuple[sp.Expr, ...]:
        return tuple(map(self.names.size, (*shape, ONE)[:2])) if shape else ()

    def _written(self, term: Term) -> sp.Expr:
        op, params, grid = term.op, term.params, self._grid(term.shape)
        if term.name:
            fresh = sp.MatrixSymbol(term.name, *grid) if grid else sp.Symbol(term.name, real=True)
            return self.names.objects.get(term.name, fresh)
        if _is_spelt_out(term) and term.expansion:
            return self.done[term.expansion]
        args = [self.done[arg] for arg in term.args]
        match op:
            case "number":
                return sp.Float(params["text"]) if params["text"] else sp.Rational(params["value"])
            case "size":
                return self.names.size(params["dim"])
            case "pi" | "inf":
                return sp.pi if op == "pi" else sp.oo
            case "eye" | "ones" | "zeros" if grid:
                return sp.Identity(grid[0]) if op == "eye" else (sp.OneMatrix if op == "ones" else sp.ZeroMatrix)(*grid)
            case "grad" | "vjp" | "stop_gradient":
                return operation(op, grid, *args)
            case "jacobian" | "hessian" if term.rank == 2:
                return operation(op, grid, *args)
            case "softmax" | "log_softmax":
                return operation(op, grid, *args, option=params["axis"] if term.rank == 2 else 0)
        if OPS[op].entrywise or op == "call":
            return self._entrywise(term, args)
        return self._linear(term, args)

    def _linear(self, term: Term, args: list[sp.Expr]) -> sp.Expr:
        op, params, ranks = term.op, term.params, [arg.rank for arg in term.args]
        match op:
            case "matmul":
                product = (args[0].T if ranks[0] == 1 else args[0]) * args[1]
                return _shaped(product.T if ranks == [1, 2] else product, term)
            case "T" | "mT" | "transpose":
                return args[0].T if term.rank == 2 and params.get("axes") not in ((0, 1), (-2, -1)) else args[0]
            case "inv" | "trace" | "det" | "kron":
                return _SYMPY[op](*args)
            case "outer":
                return args[0] * args[1].T
            case "diag":
                return sp.DiagMatrix(args[0]) if term.rank == 2 else sp.DiagonalOf(args[0])
            case "sum":
                return self._sum(term, args[0])
            case "max" if term.shape:
                axes = axes_of(params["axis"], term.args[0].shape)
                if len(axes) == 1 and params["keepdims"]:
                    return operation("largest", self._grid(term.shape), *args, option=axes[0])
            case "max":
                return operation("largest", (), *args)
            case "concat":
                return sp.BlockMatrix([args] if term.rank == 2 and params["axis"] % 2 else [[arg] for arg in args])
            case "index" if len(args) == 1 and all(
                isinstance(p, Slice) for p in spelt_out(params["key"], term.args[0].shape)
            ):
                key = [
                    slice(*[end and self.names.size(end) for end in part])
                    for part in spelt_out(params["key"], term.shape)
                    if isinstance(part, Slice)
                ]
                return sp.MatrixSlice(args[0], *[*key, slice(None)][:2])
            case "reshape" | "index" if len(args) == 1 and _only_adds_axes(term):
                x = args[0] if args[0].is_Matrix else args[0] * sp.Identity(1)
                return _shaped(x if x.shape == self._grid(term.shape) else x.T, term)
        raise InputError("unsupported", f"SymPy's matrix expressions have no `{op}` of this kind")

    def _sum(self, term: Term, x: sp.Expr) -> sp.Expr:
        """A product with a matrix of ones."""
        if not x.is_Matrix:
            return x
        if not term.shape:
            return sp.Trace(sp.OneMatrix(x.cols, x.rows) * x)
        axes = axes_of(term.params["axis"], term.args[0].shape)
        x = sp.OneMatrix(1, x.rows) * x if 0 in axes else x
        x = x * sp.OneMatrix(x.cols, 1) if 1 in axes else x
        return x.T if term.rank == 1 and axes == (0,) else x

    def _stretched(self, operand: Term, whole: Term) -> sp.Expr:
        """The operand as a scalar, or as a matrix of the whole's shape."""
        x = self.done[operand]
        if not x.is_Matrix or operand.shape == whole.shape:
            return x
        if not squeezed(operand.shape):
            return sp.Trace(x)
        x, (rows, columns) = x.T if operand.rank < whole.rank else x, self._grid(whole.shape)
        x = sp.OneMatrix(rows, 1) * x if x.rows != rows else x
        return x * sp.OneMatrix(1, columns) if x.cols != columns else x

    def _entrywise(self, term: Term, args: list[sp.Expr]) -> sp.Expr:
        op, params, grid = term.op, term.params, self._grid(term.shape)
        args = [self._stretched(arg, term) for arg in term.args]

        def full(x: sp.Expr) -> sp.Expr:
            return x * sp.OneMatrix(*grid) if grid and not x.is_Matrix else x

        def binary(formula: Any, a: sp.Expr, b: sp.Expr) -> sp.Expr:
            """With at most one matrix among the operands."""
            return applied(formula(ENTRY, b), a) if a.is_Matrix else applied(formula(a, ENTRY), b)

        match op, *args:
            case "neg", x:
                return -x
            case "add" | "sub", a, b:
                return full(a) + full(b if op == "add" else -b)
            case "mul", a, b:
                return _times(a, b)
            case "div", a, b:
                return _times(a, sp.HadamardPower(b, -1) if b.is_Matrix else 1 / b)
            case "pow", a, b:
                return sp.HadamardPower(a, b)
            case "where", mask, a, b:
                if term.args[0].op not in _RELATIONS:
                    mask = applied(sp.Piecewise((1, sp.Ne(ENTRY, 0)), (0, True)), mask)
                return full(_times(mask, a)) + _times(full(sp.S.One) - full(mask), b)
            case "xlogy", a, b:
                return _times(a, applied(sp.log(ENTRY), b))
            case _, a, b if op in _RELATIONS:
                a, b = (a - b, sp.S.Zero) if a.is_Matrix and b.is_Matrix else (a, b)
                return binary(lambda s, t: sp.Piecewise((1, sp.Rel(s, t, _RELATIONS[op])), (0, True)), a, b)
            case "apply", x:
                function = self.names.objects.get(params["function"].name) or smooth(
                    params["function"].name, params["function"].into
                )
                return applied(function(ENTRY).diff(ENTRY, params["order"]), x)
            case "call", x:
                return applied(_SYMPY[params["macro"].name](ENTRY).diff(ENTRY, params["order"]), x)
        return applied(_SYMPY[op](ENTRY), *args)


_NATIVE = {*_SYMPY, *_RELATIONS, "matmul", "mT", "transpose", "outer", "diag", "zeros", "index", "hessian"}
_NATIVE = (_NATIVE | {"softmax", "log_softmax"}) - {"maximum", "minimum"}


def _is_spelt_out(term: Term) -> bool:
    """Has no counterpart in SymPy, and is written by its definition."""
    if term.op == "call":
        return not term.params["macro"].builtin
    return term.op not in _NATIVE and OPS[term.op].definition is not None


def _needs(term: Term) -> tuple[Term, ...]:
    if term.name or term.fault:
        return ()
    return (term.expansion,) if _is_spelt_out(term) and term.expansion else term.args


def _only_adds_axes(term: Term) -> bool:
    """Turns a vector into a row or a column, or back."""
    plain_key = all(part in (None, ..., Slice()) for part in term.params.get("key", ()))
    return plain_key and squeezed(term.shape) == squeezed(term.args[0].shape) and len(squeezed(term.shape)) < 2


def _shaped(x: sp.Expr, term: Term) -> sp.Expr:
    return x if term.shape else sp.Trace(x)


def _times(a: sp.Expr, b: sp.Expr) -> sp.Expr:
    if not (a.is_Matrix and b.is_Matrix):
        return a * b
    return sp.HadamardProduct(
        *[factor for x in (a, b) for factor in (x.args if isinstance(x, sp.HadamardProduct) else [x])]
    )


class _Python(StrPrinter):
    """SymPy's own `str` writes `a.*b` and `Lambda(t, g(t)).(z)`, which are not Python."""

    def __init__(self, names: Names) -> None:
        super().__init__()
        self.names = names

    def _print(self, e: Any, **options: Any) -> str:
        if isinstance(e, sp.Symbol | sp.MatrixSymbol):
            return self.names.identifiers.get(e) or str(e.name)
        if isinstance(e, sp.HadamardProduct | sp.HadamardPower | sp.OneMatrix | sp.ZeroMatrix | sp.Identity):
            return f"{type(e).__name__}({', '.join(map(self._print, e.args))})"
        if isinstance(e, Smooth):
            root = self.names.identifiers.get(smooth(e.root, e.into), e.root)
            return f"{root}{'.prime' * e.order}({self._print(e.args[0])})"
        if isinstance(e, ElementwiseApplyFunction):
            body = self._print(e.function(ENTRY))
            function = body.removesuffix("(t)") if e.function.expr.args == e.function.variables else f"lambda t: {body}"
            return f"{self.parenthesize(e.expr, 60)}.applyfunc({function})"
        return str(super()._print(e, **options))


def sympy_text(term: Term, names: Names) -> str:
    """Python that builds the term from the user's own variables; proof syntax where SymPy has no such notion."""
    try:
        return str(_Python(names).doprint(to_sympy(term, names)))
    except InputError:
        return proof_text(term)
