"""From terms to SymPy's own matrix expressions. A vector becomes a column, and a broadcast a product with ones."""

from collections import ChainMap

import sympy as sp

from ...terms import ONE, OPS, InputError, Problem, Shape, Term, postorder, squeezed
from ...terms.ops.linear import permutation
from ...terms.shapes import axes_of
from .names import Names
from .objects import ENTRY, FORMULAS, applied, operation, smooth
from .reading import FUNCTIONS, RELATIONS

_SYMPY = {name: function for function, name in FUNCTIONS.items() if OPS[name].arity == 1 or name == "kron"}
_SYMPY |= {"sqrt": sp.sqrt, **{name: smooth(name, builtin=True) for name in FORMULAS}}
_RELATIONS = {name: sign for sign, name in RELATIONS.items()}
_KEPT = {*_SYMPY, *_RELATIONS, "matmul", "mT", "transpose", "outer", "diag", "zeros", "softmax", "log_softmax"}


def to_sympy(term: Term, names: Names | None = None) -> sp.Expr:
    """What was read from SymPy goes back as it came; any other declared or defined value is a new symbol."""
    writer = _Writer(names or Names(Problem(""), {}))
    for part in postorder([term], _needs, writer.done):
        if part.fault or part.rank > 2:
            raise InputError("unsupported", "SymPy's matrix expressions have two axes, and shapes that fit")
        writer.done[part] = writer.written(part)
    return writer.done[term]


def _spelt_out(term: Term) -> Term | None:
    """The definition of an operation that SymPy does not have."""
    return None if term.op in _KEPT or (term.op == "call" and term.params["macro"].builtin) else term.expansion


def _needs(term: Term) -> tuple[Term, ...]:
    if term.name or term.fault:
        return ()
    return (definition,) if (definition := _spelt_out(term)) else term.args


class _Writer:
    def __init__(self, names: Names) -> None:
        self.names = names
        self.done = ChainMap({}, names.originals)

    def grid(self, shape: Shape) -> tuple[sp.Expr, ...]:
        return tuple(map(self.names.size, (*shape, ONE)[:2])) if shape else ()

    def written(self, term: Term) -> sp.Expr:
        op, params, grid = term.op, term.params, self.grid(term.shape)
        if term.name:
            return sp.MatrixSymbol(term.name, *grid) if grid else sp.Symbol(term.name, real=True)
        if definition := _spelt_out(term):
            return self.done[definition]
        args = [self.done[arg] for arg in term.args]
        match op:
            case "number":
                return sp.Float(params["text"]) if params["text"] else sp.Rational(params["value"])
            case "size":
                return self.names.size(params["dim"])
            case "pi" | "inf":
                return sp.pi if op == "pi" else sp.oo
            case "eye":
                return sp.Identity(grid[0])
            case "ones" | "zeros" if grid:
                return sp.OneMatrix(*grid) if op == "ones" else sp.ZeroMatrix(*grid)
            case "grad" | "vjp" | "stop_gradient":
                return operation(op, grid, *args)
            case "jacobian" if term.rank == 2 and all(len(squeezed(arg.shape)) == 1 for arg in term.args):
                return operation(op, grid, *args)
            case "softmax" | "log_softmax":
                return operation(op, grid, *args, option=int(term.rank == 2 and params["axis"] in (None, 1, -1)))
        return self._entrywise(term) if OPS[op].entrywise or op == "call" else self._linear(term, args)

    def _linear(self, term: Term, args: list[sp.Expr]) -> sp.Expr:
        op, params, grid = term.op, term.params, self.grid(term.shape)
        match op:
            case "matmul" if term.args[0].rank == 1:
                product = _product(_transposed(args[1]), args[0])
                return product if grid else sp.Trace(product)
            case "matmul":
                return _product(*args)
            case "outer":
                return _product(args[0], _transposed(args[1]))
            case "T" | "mT" | "transpose":
                return _transposed(*args) if permutation(params.get("axes"), term.shape) == (1, 0) else args[0]
            case "inv" | "trace" | "det" | "kron":
                return _SYMPY[op](*args)
            case "diag":
                return sp.DiagMatrix(*args) if term.rank == 2 else sp.DiagonalOf(*args)
            case "sum" | "max":
                return self._reduced(term, *args)
            case "concat":
                return sp.BlockMatrix([args] if params["axis"] % term.rank else [[arg] for arg in args])
            case "slice" if params["step"] is ONE:
                ranges = [(0, size) for size in args[0].shape]
                ranges[params["axis"]] = self.grid((params["start"], params["start"] + params["length"]))
                return sp.MatrixSlice(*args, *ranges)
            case "reshape" if len(squeezed(term.shape)) < 2 and squeezed(term.shape) == squeezed(term.args[0].shape):
                return _fitted(args[0] if args[0].is_Matrix else _product(args[0], sp.Identity(1)), grid)
        raise InputError("unsupported", f"SymPy's matrix expressions have no `{op}` of this kind")

    def _reduced(self, term: Term, x: sp.Expr) -> sp.Expr:
        axes, grid = axes_of(term.params["axis"], term.args[0].shape), self.grid(term.shape)
        if not axes:
            return x
        if term.op == "sum" and not grid:
            return sp.Trace(_product(sp.OneMatrix(x.cols, x.rows), x))
        for axis in axes:
            if term.op == "max":
                x = operation("largest", (x.rows, 1) if axis else (1, x.cols), x, option=axis)
            else:
                x = _product(x, sp.OneMatrix(x.cols, 1)) if axis else _product(sp.OneMatrix(1, x.rows), x)
        return _fitted(x, grid)

    def _stretched(self, operand: Term, whole: Term) -> sp.Expr:
        """The operand as a scalar, or as a matrix of the whole's shape."""
        x = self.done[operand]
        if not x.is_Matrix or operand.shape == whole.shape:
            return x
        if not squeezed(operand.shape):
            return sp.Trace(x)
        x, (rows, columns) = _transposed(x) if operand.rank < whole.rank else x, self.grid(whole.shape)
        x = _product(sp.OneMatrix(rows, 1), x) if x.rows != rows else x
        return _product(x, sp.OneMatrix(1, columns)) if x.cols != columns else x

    def _entrywise(self, term: Term) -> sp.Expr:
        op, params, grid = term.op, term.params, self.grid(term.shape)
        a, *others = [self._stretched(arg, term) for arg in term.args]
        b = others[0] if others else None
        match op:
            case "neg":
                return _product(-1, a)
            case "add" | "sub":
                return _sum(grid, a, b if op == "add" else _product(-1, b))
            case "mul":
                return _times(a, b)
            case "div":
                return _times(a, sp.HadamardPower(b, -1))
            case "pow" if others[0].is_Matrix:  # SymPy's transpose of a HadamardPower forgets the exponent
                return applied(sp.exp(ENTRY), _times(b, applied(sp.log(ENTRY), a)))
            case "pow":
                return sp.HadamardPower(a, b)
            case "xlogy":
                return _times(a, applied(sp.log(ENTRY), b))
            case "where":
                mask = a if term.args[0].op in _RELATIONS else _mask("!=", a)
                return _sum(grid, _times(mask, b), _times(_sum(grid, sp.S.One, _product(-1, mask)), others[1]))
            case _ if op in _RELATIONS:
                return _mask(_RELATIONS[op], a if b == 0 else _sum(grid, a, _product(-1, b)))
            case "apply":
                declared = params["function"]
                function = self.names.objects.get(declared.name) or smooth(declared.name, declared.into)
            case _:
                function = _SYMPY[params["macro"].name if op == "call" else op]
        return applied(sp.diff(function(ENTRY), ENTRY, params.get("order", 0)), a)


# SymPy's operators rework the whole expression at every step. These look only at its top.


def _product(*factors: sp.Expr | int) -> sp.Expr:
    if any(isinstance(factor, sp.MatrixExpr) for factor in factors):
        return sp.MatMul(*factors).doit(deep=False)
    return sp.Mul(*factors)


def _sum(grid: tuple[sp.Expr, ...], *addends: sp.Expr) -> sp.Expr:
    if not grid:
        return sp.Add(*addends)
    return sp.MatAdd(*[x if x.is_Matrix else _product(x, sp.OneMatrix(*grid)) for x in addends]).doit(deep=False)


def _times(a: sp.Expr, b: sp.Expr) -> sp.Expr:
    if not (a.is_Matrix and b.is_Matrix):
        return _product(a, b)
    return sp.HadamardProduct(*[f for x in (a, b) for f in (x.args if isinstance(x, sp.HadamardProduct) else [x])])


def _transposed(x: sp.Expr) -> sp.Expr:
    return x.arg if isinstance(x, sp.Transpose) else sp.Transpose(x)


def _fitted(x: sp.Expr, grid: tuple[sp.Expr, ...]) -> sp.Expr:
    """A row as a column or the reverse, or a 1 by 1 matrix as a scalar."""
    return sp.Trace(x) if not grid else x if x.shape == grid else _transposed(x)


def _mask(relation: str, x: sp.Expr) -> sp.Expr:
    return applied(sp.Piecewise((1, sp.Rel(ENTRY, 0, relation)), (0, True)), x)
