"""Inverses and determinants of products, taken apart as written: a normal form would have multiplied them out."""

from collections.abc import Callable

from ..terms import Term, build
from .graph import Node
from .lowering import Lowering


def by_laws(lower: Lowering, op: str, matrix: Node, nonzero: Callable[[Node], bool]) -> Term | None:
    """`inv` or `det` of the matrix in terms of smaller ones. If a product of squares is invertible, so is each."""
    for term in lower.terms.get(matrix.bare, ()):
        square = [x.rank > 1 and x.shape[-1] is x.shape[-2] and bool(lower(x).shape) for x in term.args]
        if term.op not in ("matmul", "kron", "mul", "div", "inv", "T", "mT") or not any(square):
            continue
        a, b = term.args[0], term.args[-1]
        if matrix.bare in (lower(a).bare, lower(b).bare):  # 1 * X
            continue
        if term.op in ("mul", "div"):
            (x, scale) = (a, b) if square[0] else (b, a)
            if lower(scale).shape or (term.op == "div" and x is b) or not nonzero(lower(scale)):
                continue
            scale = build("sum", scale) ** (1 if term.op == "mul" else -1)
            return build("inv", x) / scale if op == "inv" else build("det", x) * scale ** x.shape[-1]
        if not all(square):
            continue
        first, last = build(op, a), build(op, b)
        match term.op, op:
            case "matmul", "inv":
                return last @ first
            case "matmul", "det":
                return first * last
            case "kron", "inv":
                return build("kron", first, last)
            case "kron", "det":
                return first ** b.shape[-1] * last ** a.shape[-1]
            case "inv", _:
                return a if op == "inv" else 1 / first
        return first.mT if op == "inv" else first
    return None
