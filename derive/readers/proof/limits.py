"""The limits on a proof file. All are far above real use; past one, the statement is refused at once."""

import ast
from fractions import Fraction
from functools import lru_cache
from math import prod

from ...terms import Dim, InputError, Shape, Span, Term

CHARACTERS = 2_000_000
ERRORS = 200  # after which the rest of a file is not read
NESTING = 100  # levels of one expression, and of the macros under one call
CHAIN = 1000  # operators in a row, as in a + b + c + ...
EXPANSION = 300_000  # operations that all of a file's macro calls expand to
DIGITS = 1000  # of a number, written or computed
EXPONENT = 10_000
ORDER = 8  # primes on one function
RANK = 16
DIM_DEGREE = 12
DIM_TERMS = 256  # of the polynomial that counts a value's entries
DIM_DIGITS = 15

CODE = "limit"


def exceeded(message: str, span: Span | None, help: str | None = None) -> InputError:
    return InputError(CODE, message, span, help)


def too_deep(span: Span) -> InputError:
    message = f"an expression may nest {NESTING} levels deep and chain {CHAIN} operators"
    return exceeded(message, span, "give some of its parts a name")


def nesting(tree: ast.AST) -> tuple[int, int]:
    """The depth of a syntax tree: without the left operands, which are read in a loop, and with them."""
    deepest = longest = 0
    pending = [(tree, 0, 0)]
    while pending:
        node, depth, length = pending.pop()
        deepest, longest = max(deepest, depth), max(longest, length)
        left = node.left if isinstance(node, ast.BinOp) else None
        for child in ast.iter_child_nodes(node):
            if child._fields:
                pending.append((child, depth + (child is not left or not isinstance(left, ast.BinOp)), length + 1))
    return deepest, longest


def require_shallow(tree: ast.AST, span: Span) -> None:
    depth, length = nesting(tree)
    if depth > NESTING or length > CHAIN + NESTING:
        raise too_deep(span)


def require_small(shape: Shape, span: Span | None) -> None:
    if message := _excess(shape):
        raise exceeded(message, span)


@lru_cache(maxsize=1024)
def _excess(shape: Shape) -> str | None:
    terms = [term for size in shape for term in size.terms]
    if len(shape) > RANK:
        return f"a value may have {RANK} axes, and this one has {len(shape)}"
    if prod([len(size.terms) for size in shape]) > DIM_TERMS or any(len(names) > DIM_DEGREE for names, _ in terms):
        return f"sizes may multiply out to {DIM_TERMS} terms, each of {DIM_DEGREE} dims"
    if any(abs(coefficient) >= 10**DIM_DIGITS for _, coefficient in terms):
        return f"a number in a size may have {DIM_DIGITS} digits"
    return None


def require_short(dividend: Dim, divisor: Dim, span: Span) -> None:
    """A `//` holds its operands whole, out of sight of `require_small`."""
    if f"{dividend} {divisor}".count("//") > DIM_DEGREE:
        raise exceeded(f"a size may hold {DIM_DEGREE} divisions", span)


def too_long(span: Span | None) -> InputError:
    return exceeded(f"a number may have {DIGITS} digits", span, "declare it as `Positive` to cover every value")


class Constants:
    """The exact value of each constant, kept to refuse `9**9**9` before anything tries to compute it."""

    _BITS = (10**DIGITS).bit_length()

    def __init__(self) -> None:
        self.values: dict[Term, Fraction] = {}

    def of(self, term: Term) -> Fraction | None:
        if term.op == "call" and not term.fault and term.expansion:
            return self.of(term.expansion)
        return term.params["value"] if term.op == "number" else self.values.get(term)

    def note(self, term: Term) -> Term:
        """Takes in an arithmetic operation or a definition."""
        a, b = self.of(term.args[0]), self.of(term.args[-1])
        if b is None:
            return term
        if term.op == "pow" and abs(b) > EXPONENT:
            raise exceeded(f"an exponent may be as large as {EXPONENT}", term.span)
        if a is not None and (value := self._folded(term, a, b)) is not None:
            if _bits(value) > self._BITS:
                raise too_long(term.span)
            self.values[term] = value
        return term

    def _folded(self, term: Term, a: Fraction, b: Fraction) -> Fraction | None:
        if term.op == "pow" and (_bits(a) - 1) * abs(b) > self._BITS:
            raise too_long(term.span)
        if term.op == "pow":
            return a**b.numerator if b.denominator == 1 and (a or b >= 0) else None
        if term.op == "div":
            return a / b if b else None
        return {"named": a, "neg": -a, "add": a + b, "sub": a - b, "mul": a * b}[term.op]


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())
