"""From the syntax tree of an expression to its term."""

import ast
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from ...terms import KINDS, Dim, Function, InputError, Op, Slice, Take, Term, as_term, build, number
from ...terms.ops.leaves import builtin_macro
from . import habits, limits
from .arguments import CONSTANTS, bound, builtin, builtin_names, matched
from .parameters import Parameters, chain, measured
from .scope import Def

_OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.Pow: "pow", ast.MatMult: "matmul"}
_COMPARISONS = {ast.Gt: "gt", ast.GtE: "ge", ast.Lt: "lt", ast.LtE: "le", ast.Eq: "eq", ast.NotEq: "ne"}


class Expressions(Parameters):
    """Reads the expressions of one line."""

    def term(self, node: ast.expr) -> Term:
        match node:
            case ast.Name():
                return self._name(node)
            case ast.BinOp():
                return self._arithmetic(node)
            case ast.Call():
                return self._call(node)
            case ast.Constant():
                return self._number(node)
            case ast.Attribute():
                return self._attribute(node)
            case ast.UnaryOp(ast.USub(), operand):
                return self.scope.constants.note(self._built("neg", node, [operand], {}))
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.term(operand)
            case ast.Subscript(value):
                return self._size(node) if measured(value) else self._subscript(node)
            case ast.Compare(left, [operator], [right]) if type(operator) in _COMPARISONS:
                return self._built(_COMPARISONS[type(operator)], node, [left, right], {})
            case ast.Compare():
                raise self.line.error(node, "syntax", "a mask compares two values", "write `(0 < x) * (x < 1)`")
        raise self.line.error(node, "syntax", *habits.unsupported(node.op if isinstance(node, ast.UnaryOp) else node))

    def _built(self, op: str, node: ast.expr, operands: Sequence[ast.expr], params: dict[str, Any]) -> Term:
        args, places = [], []
        for operand in operands:
            args.append(self.term(operand))
            places.append(self.line.span(operand))
        term = Term(op, tuple(args), params, self.line.span(node), tuple(places))
        limits.require_small(term.shape, term.span)
        return term

    def _arithmetic(self, node: ast.BinOp) -> Term:
        first, operations = chain(node)
        floors = [n for n, operation in enumerate(operations) if isinstance(operation.op, ast.FloorDiv)]
        if floors:  # only sizes can be rounded down
            first, operations = operations[floors[-1]], operations[floors[-1] + 1 :]
        span = self.line.span
        left, place = self._size(first) if floors else self.term(first), span(first)
        for operation in operations:
            if not (op := _OPERATORS.get(type(operation.op))):
                raise self.unsupported_operator(operation)
            places = place, span(operation.right)
            left = Term(op, (left, self.term(operation.right)), {}, place := span(operation), places)
            limits.require_small(left.shape, place)
            if op != "matmul":
                self.scope.constants.note(left)
        return left

    def _size(self, node: ast.expr) -> Term:
        size = as_term(self.dim(node))
        return Term(size.op, (), size.params, self.line.span(node))

    def _number(self, node: ast.Constant) -> Term:
        span = self.line.span(node)
        if type(node.value) is int and node.value.bit_length() < 64:
            return number(node.value, None, span)
        if type(node.value) not in (int, float):
            raise self.line.error(node, "syntax", "only real numbers can stand in an expression")
        text = self.line.text(node).replace("_", "").lower()  # Python has already rounded its own reading
        digits, _, exponent = text.partition("e") if type(node.value) is float else (text, "", "")
        if len(text) > limits.DIGITS or len(digits) + abs(int(exponent or 0)) > limits.DIGITS:
            raise limits.too_long(span)
        return number(node.value, None, span) if type(node.value) is int else number(Fraction(text), text, span)

    def _name(self, node: ast.Name) -> Term:
        found = self.scope.find(node.id)
        if isinstance(found, Term):
            return found
        if isinstance(found, Dim):
            return self._size(node)
        return self._constant(node, node.id, found)

    def _constant(self, node: ast.expr, name: str, found: object = None) -> Term:
        op = None if found else builtin(name)
        if op and op.name in CONSTANTS:
            return build(op.name, span=self.line.span(node))
        if op or found:
            raise self.line.error(node, "not-a-value", f"`{name}` is a function", f"apply it, as in `{name}(x)`")
        raise self._unknown(node, name, f"declare it first, as in `{name}: Real(n)`")

    def _unknown(self, node: ast.expr, name: str, otherwise: str) -> InputError:
        if name in (*KINDS, "Function"):
            return self.line.error(node, "syntax", f"`{name}` is a type", f"declare with a colon: `x: {name}`")
        if name == "shape":
            return self.line.error(node, "syntax", "a shape is not a value", "write `assert shape(x) == (n, p)`")
        help = habits.suggestion(name, [*builtin_names(), *self.scope.known()[-1000:]])
        return self.line.error(node, "unknown-name", f"`{name}` is not defined", help or otherwise)

    def _module(self, node: ast.expr) -> str | None:
        """The `np` of `np.linalg.inv`."""
        while isinstance(node, ast.Attribute) and node.attr in habits.SUBMODULES:
            node = node.value
        is_module = isinstance(node, ast.Name) and node.id in habits.MODULES and not self.scope.find(node.id)
        return node.id if is_module and isinstance(node, ast.Name) else None

    def _attribute(self, node: ast.Attribute) -> Term:
        if node.attr in ("T", "mT"):
            return self._built(node.attr, node, [node.value], {})
        if self._module(node.value):
            return self._constant(node, node.attr)
        if node.attr == "prime":
            raise self.line.error(node, "not-a-value", "`.prime` is a function", "apply it, as in `g.prime(z)`")
        if node.attr == "shape":
            raise self._unknown(node, "shape", "")
        help = habits.suggestion(node.attr, ["T", "mT"]) or "a value has `.T`, `.mT`, and methods such as `.sum()`"
        raise self.line.error(node, "attribute", f"a value has no `.{node.attr}`", help)

    def _subscript(self, node: ast.Subscript) -> Term:
        key: list[object] = []
        operands = [node.value]
        for part in node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]:
            if isinstance(part, ast.Slice):
                key.append(Slice(*[self.dim(end) if end else None for end in (part.lower, part.upper, part.step)]))
            elif isinstance(part, ast.Constant) and (part.value is None or part.value is ...):
                key.append(part.value)
            elif isinstance(part, ast.Attribute) and part.attr == "newaxis":
                key.append(None)
            elif self.is_dim(part):
                key.append(self.dim(part))
            else:
                key.append(Take.ARRAY)
                operands.append(part)
        if len(key) > 2 * limits.RANK:
            raise limits.exceeded(f"a value may have {limits.RANK} axes", self.line.span(node))
        return self._built("index", node, operands, {"key": tuple(key)})

    def _call(self, node: ast.Call) -> Term:
        callee, order = node.func, 0
        while isinstance(callee, ast.Attribute) and callee.attr == "prime":
            callee, order = callee.value, order + 1
        if order > limits.ORDER:
            raise limits.exceeded(f"a function may take {limits.ORDER} primes", self.line.span(node.func))
        function, given = self._function(node, callee)
        if isinstance(function, Op) and not order:
            return self._built(function.name, node, *bound(self, node, function, given))
        if isinstance(function, Def):
            return self._macro_call(node, function, order)
        if isinstance(function, Op) and not (function.entrywise and function.arity == 1):
            message = f"`{function.name}` is not an entrywise function of one argument, so it has no `.prime`"
            raise self.line.error(node.func, "not-entrywise", message, "use `vjp` or `jacobian`")
        operands = list(matched(self.line, node, function.name, given, "x", ()).values())
        if isinstance(function, Function):
            return self._built("apply", node, operands, {"function": function, "order": order})
        return self._built("call", node, operands, {"macro": builtin_macro(function.name), "order": order})

    def _function(self, call: ast.Call, callee: ast.expr) -> tuple[Op | Function | Def, list[ast.expr]]:
        """What is called, and on what. A value is never called, so one named `mean` does not hide `mean(x)`."""
        given, found, module = call.args, None, None
        if isinstance(callee, ast.Name):
            name, found = callee.id, self.scope.find(callee.id)
            if isinstance(found, Function | Def):
                return found, given
        elif isinstance(callee, ast.Attribute) and callee.attr not in ("T", "mT"):
            name, module = callee.attr, self._module(callee.value)
            given = given if module else [callee.value, *given]
        else:
            name, found = self.line.text(callee)[:40], self.term(callee)
        op = builtin(name)
        if found and (not op or op.name in CONSTANTS):
            help = "write a product with `*` or `@`, and declare a function as `g: Function`"
            raise self.line.error(callee, "not-a-function", f"`{name}` is a value, and cannot be called", help)
        if not op or op.name in CONSTANTS:
            raise self._unknown(callee, name, f"declare it as `{name}: Function`, or define it with `def`")
        if name in habits.DIFFERENT_IN_TORCH and self._written_for_torch(call, name, module):
            help = f"write `{name}(x, ...)` as NumPy has it"
            raise self.line.error(call, "ambiguous", habits.DIFFERENT_IN_TORCH[name], help)
        return op, given

    def _written_for_torch(self, call: ast.Call, name: str, module: str | None) -> bool:
        if module or not isinstance(call.func, ast.Attribute):
            return module in habits.TORCH_MODULES
        if name == "transpose":  # of two axes, only (1, 0) means the same to both
            return len(call.args) == 2 and self.read("axis", call.args[0]) not in (1, -1)
        return any(keyword.arg in habits.KEYWORDS for keyword in call.keywords)

    def _macro_call(self, node: ast.Call, called: Def, order: int) -> Term:
        name, parameters = called.macro.name, called.parameters
        if order and len(parameters) != 1:
            message = f"`{name}` takes {len(parameters)} arguments, so it has no `.prime`"
            raise self.line.error(node.func, "not-entrywise", message, "use `grad` or `vjp`")
        defaults = dict(zip(parameters[::-1], called.defaults[::-1]))
        nodes = matched(self.line, node, name, node.args, parameters, defaults)
        span = self.line.span(node)
        self.scope.spend(called, 2 if order else 1, span)
        args = [self.term(nodes[p]) if p in nodes else defaults[p] for p in parameters]
        places = tuple([self.line.span(nodes.get(p, node)) for p in parameters])
        term = Term("call", (*args, *called.captured), {"macro": called.macro, "order": order}, span, places)
        if term.fault and term.fault.code == limits.CODE:  # met inside the expansion
            raise limits.exceeded(term.fault.message, span)
        return term
