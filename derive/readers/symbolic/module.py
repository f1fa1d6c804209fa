"""From claims about SymPy expressions to a problem, and from a Python file to its claims."""

import traceback
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from sympy.matrices.exceptions import ShapeError

from ...terms import Claim, Diagnostic, Fault, InputError, Problem, Span, Term, number
from ..unreached import unreached_warnings
from .printing import sympy_text
from .reading import Reader
from .vocabulary import Statement, stated


def read_module(path: str) -> Problem:
    """Runs the file, and reads each claim that it states. If it fails, the claims up to there still count."""
    text = Path(path).read_text(encoding="utf-8-sig")
    problem = Problem(path, {None: text})
    statements: list[Statement] = []
    namespace: dict[str, Any] = {"__name__": "__proof__", "__file__": path}
    reset, failure = stated.set(statements), None
    try:
        exec(compile(text, path, "exec"), namespace)
    except (Exception, SystemExit) as error:
        failure = error
    finally:
        stated.reset(reset)
    problem.title = (namespace.get("__doc__") or "").strip().partition("\n")[0].removesuffix(".")
    read_statements(problem, statements, namespace)
    if failure:
        _report(problem, failure)
    return problem


def read_statements(problem: Problem, statements: Sequence[Statement], namespace: Mapping[str, object]) -> None:
    """A symbol goes by the name of the variable in `namespace` that holds it."""
    reader = Reader(problem, namespace)
    problem.spell = partial(sympy_text, names=reader.names)
    reader.note_dims(side for statement in statements for side in statement.sides)
    for statement in statements:
        span, *arguments = reader.sources.spans(statement.place)
        try:
            claim = Claim(statement.name, tuple(reader.read(*statement.sides)), span)
            if statement.shape is not None:
                claim.shape = tuple(map(reader.names.dim, statement.shape))
        except InputError as error:
            diagnostic = error.diagnostic._replace(span=error.diagnostic.span or span)
            problem.errors += [diagnostic] * (diagnostic not in problem.errors)
            continue
        if len(arguments) == 1 + len(claim.sides) + (claim.shape is not None):
            claim.places = tuple(arguments[1 : 1 + len(claim.sides)])
            claim.shape_span = None if claim.shape is None else arguments[-1]
        problem.claims.append(claim)
    problem.values = dict(sorted(problem.values.items(), key=lambda item: reader.names.position(item[0])))
    problem.warnings += unreached_warnings(problem)


def _report(problem: Problem, error: BaseException) -> None:
    """SymPy does check literal sizes, and raises at once: that is a shape fault, not unreadable input."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == problem.path]
    line = (frames[-1].lineno if frames else getattr(error, "lineno", None)) or 1
    row = [*problem.texts[None].split("\n")[line - 1 : line], ""][0]
    span = Span(line, len(row) - len(row.lstrip()) + 1, line, len(row) + 1)
    if isinstance(error, ShapeError):
        side = Term("number", (), number(0).params, span)
        side.fault = Fault("sympy-shape", f"SymPy rejects these shapes: {error}", side)
        problem.claims.append(Claim(f"line {line}", (side, number(0)), span))
        return
    help = "SymPy adds only matrices: write `OneMatrix(n, 1) - y`" if "Mix of Matrix and Scalar" in str(error) else None
    problem.errors.append(Diagnostic("exception", f"{type(error).__name__}: {error}", span, help=help))
