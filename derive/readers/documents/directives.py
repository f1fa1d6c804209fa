"""What an author adds in a comment, in proof-file syntax: `derive: y: OneHot(k)` or `derive: L = sum(a ** 2)`.

A name is spelt as `derive extract` spells it.
"""

import ast

from ...terms import InputError
from ..proof import read_declaration
from .outline import Outline
from .sorting import DIRECTED, Definition
from .sources import Passage
from .syntax import Name, Node

_SIGNS = {ast.Mult: "⊙", ast.MatMult: "@", ast.Div: "/"}
_USAGE = "write `derive: y: OneHot(k)`, `derive: z = W @ x + b` or `derive: skip`"


def apply_directive(directive: Passage, outline: Outline) -> None:
    if directive.text == "skip":
        return
    try:
        statements = ast.parse("\n".join(line.strip() for line in directive.text.splitlines())).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError("directive", "this `derive:` comment is not in proof-file syntax", help=_USAGE) from None
    names = {str(name): name for sides in outline.sides.values() for side in sides for name in side.names}
    for statement in statements:
        match statement:
            case ast.AnnAssign(ast.Name(name), annotation, None):
                outline.declarations[name] = read_declaration(name, ast.unparse(annotation))
            case ast.Assign([ast.Name() as target], value):
                outline.directed.append(
                    Definition(_node(target, names), (), _node(value, names), directive, order=DIRECTED)
                )
            case _:
                raise InputError("directive", "a `derive:` comment holds declarations and definitions", help=_USAGE)


def _node(expression: ast.expr, names: dict[str, Name]) -> Node:
    def nodes(*parts: ast.expr) -> tuple[Node, ...]:
        return tuple(Node("bracket", (_node(part, names),), "(") for part in parts)

    match expression:
        case ast.Name(name):
            return Node("name", name=names.get(name, Name(name)))
        case ast.Constant(int() | float() as value) if not isinstance(value, bool):
            return Node("number", text=repr(value))
        case ast.UnaryOp(ast.USub(), operand):
            return Node("add", nodes(operand), "-")
        case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
            return Node("add", nodes(left, right), "++" if isinstance(sign, ast.Add) else "+-")
        case ast.BinOp(left, ast.Pow(), right):
            return Node("power", nodes(left, right))
        case ast.BinOp(left, sign, right) if type(sign) in _SIGNS:
            return Node("product", nodes(left, right), " " + _SIGNS[type(sign)])
        case ast.Attribute(value, "T"):
            return Node("transpose", nodes(value))
        case ast.Call(ast.Name() as function, arguments, []):
            return Node("call", tuple(_node(part, names) for part in (function, *arguments)))
    message = f"`{ast.unparse(expression)}` cannot stand in a `derive:` comment"
    raise InputError("directive", message, help="use names, numbers, `+ - * / ** @`, `.T` and calls without keywords")
