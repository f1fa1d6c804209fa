"""`def`. A call reads the body again with its own operands, so an argument can be a value, a dim or an axis."""

import ast
from typing import NamedTuple

from ...terms import DERIVATIVES, InputError, Macro, Term, build, named
from ...terms.term import ShapeError
from . import limits
from .expressions import Expressions
from .lines import Line
from .scope import Binding, Def, Scope, TrialScope, rebound, values_in

_UNKNOWN = build("number", value=0, text=None).mT  # an argument before any call: ill-shaped, so nothing judges it


class Step(NamedTuple):
    line: Line
    name: str  # empty for the `return`
    value: ast.expr


def _steps(header: Line, node: ast.FunctionDef) -> list[Step]:
    body = [(header, s) for s in node.body] + [(line, s) for line in header.block for s in line.parse()]
    steps: list[Step] = []
    for line, statement in body:
        match statement:
            case ast.Pass() | ast.Expr(ast.Constant(str())):
                continue
            case ast.Assign([ast.Name(name)], value) if all(step.name for step in steps[-1:]):
                steps.append(Step(line, name, value))
            case ast.Return(ast.expr() as value) if all(step.name for step in steps[-1:]):
                steps.append(Step(line, "", value))
            case _:
                raise line.error(statement, "def", "a `def` holds plain assignments, and ends with one `return`")
    if not steps or steps[-1].name:
        raise InputError("def", f"`{node.name}` returns nothing", header.first_row, "end it with an indented `return`")
    return steps


def _run(steps: list[Step], scope: Scope, name_locals: bool) -> Term:
    for line, name, node in steps:
        value = Expressions(line, scope).term(node)
        scope.names[name] = named(name, value, line.span(node)) if name and name_locals else value
    return value


def read_def(header: Line, node: ast.FunctionDef, scope: Scope) -> Def:
    signature = node.args
    parameters = tuple(argument.arg for argument in signature.args)
    unusual = signature.vararg or signature.kwarg or signature.kwonlyargs or signature.posonlyargs
    span = header.first_row
    if unusual or len(set(parameters)) < len(parameters):
        raise InputError("def", "the arguments of a `def` are plain names, each different", span)
    defaults = tuple(map(Expressions(header, scope).term, signature.defaults))
    steps = _steps(header, node)
    trial = TrialScope(dict.fromkeys(parameters, _UNKNOWN), scope)
    _run(steps, trial, name_locals=False)

    nodes = [part for step in steps for part in ast.walk(step.value) if isinstance(part, ast.expr)]
    depth = trial.depth + 3 + max(limits.nesting(step.value)[0] for step in steps)
    if depth > limits.NESTING:
        raise limits.exceeded(f"macros and the expressions in them may nest {limits.NESTING} levels deep", span)
    captured = tuple(dict.fromkeys(value for binding in trial.read.values() for value in values_in(binding)))
    # A local needs a node of its own only if something might differentiate with respect to it.
    differentiates = any(isinstance(part, ast.Name) and part.id in DERIVATIVES for part in nodes) or any(
        isinstance(binding, Def) and binding.differentiates for binding in trial.read.values()
    )

    def expand(*operands: Term) -> Term:
        current = dict(zip(captured, operands[len(parameters) :]))
        names: dict[str, Binding] = {name: rebound(binding, current) for name, binding in trial.read.items()}
        names.update(zip(parameters, operands))
        try:
            return _run(steps, Scope(names, scope.constants), differentiates)
        except InputError as error:
            raise ShapeError(error.diagnostic.code, error.diagnostic.message, error.diagnostic.help) from None

    macro = Macro(node.name, len(parameters), expand)
    return Def(macro, parameters, defaults, captured, trial.size + len(nodes) + len(captured), depth, differentiates)
