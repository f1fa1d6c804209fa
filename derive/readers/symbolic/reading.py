"""From SymPy expressions to terms. SymPy only holds the expression: shapes and derivatives are the engine's."""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import reduce
from operator import matmul, mul
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from ...terms import (
    ONE,
    OPS,
    Fault,
    InputError,
    Problem,
    Slice,
    Take,
    Term,
    as_term,
    build,
    number,
    postorder,
    shape_text,
    variable,
)
from ...terms.ops.leaves import builtin_macro
from ...terms.ops.structure import reshape
from .names import Names
from .objects import Operation, meaning_of, shape_of, smooth
from .places import Sources

Bound = Mapping[sp.Basic, Term]  # the variables of the enclosing `Lambda`s and `Sum`s

FUNCTIONS = {
    **{getattr(sp, name): name for name in ("exp", "log", "sin", "cos", "tanh", "sinh", "cosh", "erf", "sign")},
    **{sp.Abs: "abs", sp.Max: "maximum", sp.Min: "minimum"},
    **{sp.Transpose: "T", sp.Inverse: "inv", sp.Trace: "trace", sp.Determinant: "det", sp.KroneckerProduct: "kron"},
}
REDUCTIONS = {"total": "sum", "largest": "max", "smallest": "min"}  # renamed so as not to hide Python's own
RELATIONS = {">": "gt", ">=": "ge", "<": "lt", "<=": "le", "==": "eq", "!=": "ne"}
_DERIVED: dict[type, Callable[..., Term]] = {
    sp.tan: lambda x: build("sin", x) / build("cos", x),
    sp.erfc: lambda x: 1 - build("erf", x),
    sp.Heaviside: lambda x, half: build("gt", x, 0) + half * build("eq", x, 0),
    sp.KroneckerDelta: lambda i, j, *_: build("eq", i, j),
    sp.And: lambda *masks: reduce(mul, masks),
    sp.Or: lambda *masks: reduce(lambda a, b: build("maximum", a, b), masks),
    sp.Not: lambda mask: 1 - mask,
    sp.Adjoint: lambda x: x.T,
    sp.DiagMatrix: lambda x: build("diag", x.T if x.shape[:1] == (ONE,) else x),
    sp.DiagonalOf: lambda x: reshape(build("diag", x), (*x.shape[:1], ONE)),
    sp.DiagonalMatrix: lambda x: build("diag", build("diag", x)),
    **dict.fromkeys((sp.re, sp.conjugate), lambda x: x),
}
_SHAPED = sp.MatrixSymbol, sp.Identity, sp.OneMatrix, sp.ZeroMatrix
_HIGHEST_POWER = 64  # of a matrix, which is written out as a product


def _parts(expression: sp.Basic) -> Iterable[sp.Basic]:
    meaning = meaning_of(expression)
    if meaning and meaning.value is not None:
        return [meaning.value]
    return () if isinstance(expression, sp.MatrixSymbol) else expression.args


class Reader:
    def __init__(self, problem: Problem, namespace: Mapping[str, object]) -> None:
        self.problem, self.names, self.sources = problem, Names(problem, namespace), Sources(problem)
        self.terms: dict[sp.Basic, Term] = {}

    def note_dims(self, expressions: Iterable[sp.Expr]) -> None:
        """Comes before any reading: a plain symbol is a dim if it stands in a shape, or bounds a `Sum`, anywhere."""
        for part in postorder(expressions, _parts):
            limits = [end for _, *ends in part.limits for end in ends] if isinstance(part, sp.Sum) else ()
            for size in part.shape if isinstance(part, _SHAPED) else limits:
                for symbol in sorted(size.free_symbols, key=str):
                    self.names.dim(symbol)

    def read(self, *expressions: sp.Expr) -> list[Term]:
        """Definitions are read from the inputs upward, so that a deep network needs no recursion."""
        for part in postorder(expressions, _parts, self.terms):
            if meaning_of(part):
                self.term(part, {})
        return [self.term(expression, {}) for expression in expressions]

    def term(self, e: Any, bound: Bound) -> Term:
        if e in bound:
            return bound[e]
        if bound and not bound.keys().isdisjoint(e.free_symbols):
            if e.is_Matrix:
                raise _unsupported(e, "a matrix cannot depend on the variable of a `Lambda` or a `Sum`")
            return self._converted(e, bound)
        if e not in self.terms:
            self.terms[e] = term = self._converted(e, {})
            self.names.originals.setdefault(term, e)
        return self.terms[e]

    def _converted(self, e: Any, bound: Bound) -> Term:
        match e:
            case sp.Symbol() | sp.MatrixSymbol():
                return self._symbol(e)
            case sp.MatAdd():
                return self._matrix_sum(e)
            case sp.Add():
                return self._sum(e.as_ordered_terms(), bound)
            case sp.MatMul() | sp.HadamardProduct() | sp.Mul():
                return self._product(e, bound)
            case sp.Pow() | sp.HadamardPower():
                return self._power(e, bound)
            case Operation():
                return self._operation(e, bound)
            case ElementwiseApplyFunction():
                return self._entrywise(e.function, [self.term(e.expr, bound)])
            case MatrixElement() | sp.Sum() | sp.Piecewise() | sp.Derivative() | sp.Subs():
                return self._scalar_form(e, bound)
            case sp.Basic() if e.is_Atom:
                return _constant(e)
            case sp.Basic() if e.is_Matrix and type(e) not in FUNCTIONS and type(e) not in _DERIVED:
                return self._matrix_form(e)
        if isinstance(e, sp.Function) and any(arg.is_Matrix and arg.shape != (1, 1) for arg in e.args):
            raise _unsupported(e, f"for the entrywise function, write `X.applyfunc({e.func})`")
        return _application(e, [self.term(arg, bound) for arg in e.args], self.names)

    def _symbol(self, e: Any) -> Term:
        name, meaning = self.names.identifier(e), meaning_of(e)
        if not meaning and not e.is_Matrix and (name in self.problem.reserved or (e.is_integer and e.is_positive)):
            return as_term(self.names.dim(e))
        span, *places = self.sources.spans(meaning.place) if meaning else [None]
        if meaning and meaning.value is not None:
            try:
                value = self.term(meaning.value, {})
            except InputError as error:
                error.diagnostic = error.diagnostic._replace(span=error.diagnostic.span or span)
                raise
            term = Term("named", (value,), {"name": name}, span, tuple(filter(None, places[1:])))
        else:
            kind, axis = (meaning.kind, meaning.axis) if meaning else (_assumed_kind(e), None)
            term = variable(name, map(self.names.dim, shape_of(e)), kind, axis=axis, span=span)
        self.problem.values[name] = term
        return term

    def _sum(self, addends: Iterable[Any], bound: Bound) -> Term:
        """Those with a minus sign come last, as people write `1 - a`."""
        first, *rest = sorted(addends, key=_is_negative)
        result = self.term(first, bound)
        for addend in rest:
            if not _is_negative(addend):
                result += self.term(addend, bound)
            else:
                result -= self.term(-addend, bound) if addend.is_Number else self._product(addend, bound, negate=True)
        return result

    def _matrix_sum(self, e: sp.MatAdd) -> Term:
        """A matrix of ones is the number 1, once it is seen to fit."""
        terms = [self.term(addend, {}) for addend in e.args]
        if misfit := _misfit("add", terms):
            return misfit
        ordered = sorted(e.args, key=_reading_order)
        if all(isinstance(addend, sp.OneMatrix) for addend in ordered):
            return self._sum(ordered, {})
        return self._sum([sp.S.One if isinstance(addend, sp.OneMatrix) else addend for addend in ordered], {})

    def _product(self, e: Any, bound: Bound, negate: bool = False) -> Term:
        matrices = [factor for factor in e.args if factor.is_Matrix]
        scalars = [part for factor in e.args if not factor.is_Matrix for part in sp.Mul.make_args(factor)]
        if isinstance(e, sp.HadamardProduct):
            matrices.sort(key=lambda factor: isinstance(factor, ElementwiseApplyFunction))  # y log(a)
            return _misfit("mul", [self.term(m, bound) for m in matrices]) or self._quotient(matrices, None, bound)
        negative = bool(scalars) and scalars[0].is_Number and bool(scalars[0].is_negative)
        if negative:
            scalars[0] = -scalars[0]
        product = reduce(matmul, [self.term(matrix, bound) for matrix in matrices]) if matrices else None
        result = self._quotient(scalars, product, bound)
        return -result if negative != negate else result

    def _quotient(self, factors: list[Any], last: Term | None, bound: Bound) -> Term:
        above, below = [], []
        for factor in factors:
            if factor.is_Rational:
                above += [number(factor.p)] * (factor.p != 1)
                below += [number(factor.q)] * (factor.q != 1)
            elif isinstance(factor, sp.Pow | sp.HadamardPower) and _is_negative(factor.exp):
                below.append(self._raised(factor.base, -factor.exp, bound))
            else:
                above.append(self.term(factor, bound))
        result = reduce(mul, [*above, last] if last else above or [number(1)])
        return result / reduce(mul, below) if below else result

    def _power(self, e: Any, bound: Bound) -> Term:
        if e.base.is_Matrix and e.exp.is_Matrix and (misfit := _misfit("pow", [self.term(x, bound) for x in e.args])):
            return misfit
        return self._quotient([e], None, bound) if _is_negative(e.exp) else self._raised(e.base, e.exp, bound)

    def _raised(self, base: sp.Expr, exponent: sp.Expr, bound: Bound) -> Term:
        x = self.term(base, bound)
        return x if exponent == 1 else build("sqrt", x) if exponent == sp.S.Half else x ** self.term(exponent, bound)

    def _entrywise(self, formula: sp.Lambda, operands: list[Term]) -> Term:
        result = self.term(formula.expr, dict(zip(formula.variables, operands)))
        whole = reduce(mul, operands)  # the formula may leave an operand out, but not its shape
        if whole.fault or result.fault:
            return result if result.fault else whole
        return result if result.shape == whole.shape else result * build("ones", shape=whole.shape)

    def _operation(self, e: Operation, bound: Bound) -> Term:
        operands = [self.term(operand, bound) for operand in e.operands]
        if e.name == "entrywise":
            return self._entrywise(e.options[0], operands)
        op = OPS[REDUCTIONS.get(e.name, e.name)]
        along: dict[str, Any] = {"axis": int(e.options[0]), "keepdims": True} if e.options else {}
        params = {name: along[name] for name in op.params if name in along}
        result = build(op.name, *operands, **params)
        return reshape(result, tuple(map(self.names.dim, e.shape))) if op.name in ("jacobian", "hessian") else result

    def _matrix_form(self, e: Any) -> Term:
        dim = self.names.dim
        match e:
            case sp.Identity():
                return build("eye", size=dim(e.rows))
            case sp.OneMatrix() | sp.ZeroMatrix():
                return build("ones" if isinstance(e, sp.OneMatrix) else "zeros", shape=tuple(map(dim, e.shape)))
            case sp.MatPow() if e.shape == (1, 1):
                return self._raised(e.base, e.exp, {})
            case sp.MatPow() if e.exp.is_Integer and 0 < abs(e.exp) <= _HIGHEST_POWER:
                base = self.term(e.base, {})
                return reduce(matmul, [base if e.exp > 0 else build("inv", base)] * abs(int(e.exp)))
            case sp.MatrixSlice():
                key = [Slice(dim(a), dim(b), None if step == 1 else dim(step)) for a, b, step in e.args[1:]]
                return build("index", self.term(e.parent, {}), key=tuple(key))
            case sp.BlockMatrix() | sp.MatrixBase():
                rows = [[self.term(x, {}) for x in row] for row in getattr(e, "blocks", e).tolist()]
                rows = [[x if x.shape else reshape(x, (ONE, ONE)) for x in row] for row in rows]
                return build("concat", *[build("concat", *row, axis=1) for row in rows], axis=0)
        raise _unsupported(e)

    def _scalar_form(self, e: Any, bound: Bound) -> Term:
        match e:
            case MatrixElement():
                varying = [i for i in e.args[1:] if not bound.keys().isdisjoint(i.free_symbols)]
                key = tuple([Take.ARRAY if i in varying else self.names.dim(i) for i in e.args[1:]])
                return build("index", self.term(e.parent, bound), *[self.term(i, bound) for i in varying], key=key)
            case sp.Sum():
                return self._series(e.function, list(e.limits), bound)
            case sp.Piecewise() if e.args[-1].cond == sp.true:
                result = self.term(e.args[-1].expr, bound)
                for value, condition in e.args[-2::-1]:
                    result = build("where", self.term(condition, bound), self.term(value, bound), result)
                return result
            case sp.Subs():
                return self.term(e.expr, {**bound, **{x: self.term(at, bound) for x, at in zip(e.variables, e.point)}})
            case sp.Derivative() if isinstance(e.expr, AppliedUndef) and {*e.variables} == {*e.expr.args}:
                return _application(e.expr, [self.term(x, bound) for x in e.expr.args], self.names, len(e.variables))
            case sp.Derivative() if not bound:
                return reduce(lambda y, x: build("grad", y, self.term(x, {})), e.variables, self.term(e.expr, {}))
        raise _unsupported(e)

    def _series(self, summand: sp.Expr, limits: list[sp.Tuple], bound: Bound) -> Term:
        """The index runs along a new first axis, ahead of those of the enclosing variables."""
        if not limits:
            return self.term(summand, bound)
        index, first, last = limits[-1]
        if not bound.keys().isdisjoint(first.free_symbols | last.free_symbols):
            raise _unsupported(sp.Sum(summand, *limits), "the limits of a `Sum` cannot depend on another index")
        count = self.names.dim(last - first + 1)
        if index not in summand.free_symbols:
            return self._series(summand, limits[:-1], {**bound, index: number(0)}) * count
        shape = (count, *[ONE] * max((value.rank for value in bound.values()), default=0))
        positions = reshape(build("arange", size=count), shape)
        positions = positions + self.names.dim(first) if first != 0 else positions
        return build("sum", self._series(summand, limits[:-1], {**bound, index: positions}), axis=0)


def _application(e: Any, args: list[Term], names: Names, order: int = 0) -> Term:
    if isinstance(e, AppliedUndef) and len(args) == 1:
        order += getattr(e, "order", 0)
        function = smooth(e.root, e.into, 0, e.builtin) if hasattr(e, "root") else e.func
        if not getattr(e, "builtin", False):
            return build("apply", *args, function=names.function(function), order=order)
        return build("call", *args, macro=builtin_macro(e.root), order=order) if order else build(e.root, *args)
    if isinstance(e, Relational):
        return build(RELATIONS[e.rel_op], *args)
    if isinstance(e, sp.log) and args[0].op == "det":
        return build("logdet", *args[0].args)
    if isinstance(e, sp.Heaviside) and e.args[1] in (0, 1):
        return build("ge" if e.args[1] else "gt", args[0], 0)
    if derived := _DERIVED.get(type(e)):
        return derived(*args)
    if not (op := FUNCTIONS.get(type(e))):
        raise _unsupported(e)
    return build(op, args[0]) if OPS[op].arity == 1 else reduce(lambda a, b: build(op, a, b), args)


def _constant(e: sp.Atom) -> Term:
    if e.is_Rational:
        return number(Fraction(e.p, e.q))
    if e.is_Float:
        text = f"{float(e):.15g}"  # what was typed, without the binary rounding
        return number(Fraction(text), text if "." in text or "e" in text else None)
    constants = {sp.pi: build("pi"), sp.E: build("exp", 1), sp.oo: build("inf"), -sp.oo: -build("inf")}
    if e not in constants:
        raise _unsupported(e)
    return constants[e]


def _assumed_kind(e: Any) -> str:
    """An assumption that no type expresses cannot be dropped: a claim that needs it would be refuted."""
    if e.is_Matrix or not (e.is_nonnegative or e.is_nonpositive or e.is_rational or e.is_real is False):
        return "Real"
    if e.is_positive and not e.is_rational:
        return "Positive"
    raise InputError("assumption", f"the assumptions on `{e}` have no type", help="a symbol is real, positive or a dim")


def _reading_order(addend: sp.Expr) -> tuple[bool, int]:
    """SymPy has forgotten the order that was typed. Brackets come late, and a lone bias last."""
    return isinstance(addend, sp.MatrixSymbol), sum(isinstance(factor, sp.MatAdd) for factor in addend.args)


def _is_negative(e: Any) -> bool:
    """Is written with a minus sign in front."""
    first = e.args[0] if isinstance(e, sp.Mul) else e
    return bool(first.is_Number and first.is_negative)


def _misfit(op: str, terms: list[Term]) -> Term | None:
    """SymPy's matrices do not broadcast, but it lets symbolic shapes pass unchecked."""
    for term in terms[1:]:
        if terms[0].fault or term.fault or term.shape != terms[0].shape:
            result = build(op, terms[0], term)
            message = f"the shapes {shape_text(terms[0].shape)} and {shape_text(term.shape)} differ"
            result.fault = result.fault or Fault(
                "broadcast", message, result, "write `broadcast(b, (n, m))` to repeat one"
            )
            return result
    return None


def _unsupported(e: sp.Basic, help: str | None = None) -> InputError:
    return InputError("unsupported", f"cannot read SymPy's `{type(e).__name__}` in `{str(e)[:80]}`", help=help)
