"""Types: what stands after the colon of `W: Real(n, p)`."""

import ast

from ...terms import KINDS, Function, Span, Term
from . import habits
from .arguments import matched, packed
from .parameters import Parameters

_KEYWORDS = {"Simplex": ("axis",), "OneHot": ("axis",), "Index": ("below",), "Function": ("into",)}
_RANGES = ("Real", "Unit", "Positive")
_INSTEAD = {
    **dict.fromkeys(("int", "Int", "Dim", "Nat"), "a dim needs no declaration; labels are `Index(m, below=k)`"),
    **dict.fromkeys(("float", "Scalar", "R", "ℝ"), "write `Real`, or `Real(n, p)` for a matrix"),
    **dict.fromkeys(("Matrix", "Vector", "Tensor", "Array"), "write `Real(n)` or `Real(n, p)`"),
}


def declared(reader: Parameters, name: str, node: ast.expr, span: Span | None) -> Term | Function:
    line = reader.line
    call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
    kind = line.text(call.func)
    if kind not in (*KINDS, "Function"):
        help = "write the dims in round brackets, as in `Real(n, p)`" if isinstance(node, ast.Subscript) else None
        help = help or _INSTEAD.get(kind) or habits.suggestion(kind, [*KINDS, "Function"])
        message = f"`{kind[:40]}` is not a type"
        raise line.error(call.func, "unknown-type", message, help or f"the types are {', '.join(KINDS)} and Function")
    keywords = _KEYWORDS.get(kind, ())
    given = matched(line, call, kind, call.args if kind == "Function" else [], keywords, keywords)
    if kind == "Function":
        into = line.text(given["into"]) if given else "Real"
        if into not in _RANGES:
            raise line.error(given["into"], "unknown-type", "a function maps into `Real`, `Unit` or `Positive`")
        return Function(name, into, span)
    dims = packed(call.args)
    shape = reader.shape(dims)
    params = {"name": name, "kind": kind, "shape": shape, "axis": None, "below": None}
    params.update({key: reader.read(key, value) for key, value in given.items()})
    places = tuple([line.span(item) for item in (dims.elts if isinstance(dims, ast.Tuple) else call.args)])
    return Term("variable", (), params, span, places if len(places) == len(shape) and span else ())
