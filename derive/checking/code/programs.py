"""One program, from the user's functions to a result for each gradient."""

from __future__ import annotations

import linecache
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from inspect import getmodule, unwrap
from time import monotonic
from types import ModuleType
from typing import Any

from ...budget import Deadline
from ...readers.code import Backward, Subject, subject_of, trace_cases
from ...readers.code.session import start_of
from ...report import VERDICTS, ClaimResult, FileResult
from ...terms import Diagnostic, InputError, shape_text
from ...verdicts import Judge
from .. import failures
from ..settings import Settings
from ..watchdog import watched
from .running import undisturbed
from .verdicts import Case
from .witness import Witness


def check_module(path, settings): ...


def check_program(program: Backward, inputs: Mapping[str, Any], settings: Settings) -> FileResult:
    result = FileResult("<code>")
    subject = subject_of(program, inputs)
    start = start_of(subject.program.backward)
    result.path = start.path
    subject, witness = _dialect(subject, settings)
    with undisturbed(subject.library):
        judge = Judge(settings.seed)
        cases = [Case(t, witness if t.subject is subject else Witness(t.subject, settings.seed, Deadline()), judge) for t in trace_cases(subject)]
        cases = [c for c in cases if not c.excluded] or cases[:1]
        names = next((list(s.gradients) for c in cases for s in c.witness.samples if s.gradients), subject.program.wrt or subject.continuous)
        for name in names:
            o = min((c.decide(name, Deadline(settings.timeout)) for c in cases), key=lambda o: VERDICTS.index(o.decision.verdict))
            result.claims.append(ClaimResult(name, o.decision.verdict, code=o.decision.code, message=f"{o.decision.message} {o.cause and o.cause.span and o.cause.span.line}"))
    return result


def _dialects(subject: Subject) -> Iterator[Subject]:
    """The kinds of array that the code may expect, the likeliest first."""
    function = unwrap(getattr(subject.program.forward, "func", subject.program.forward))
    modules = [value for value in getattr(function, "__globals__", {}).values() if isinstance(value, ModuleType)]
    imported = {module.__name__.partition(".")[0] for module in modules}
    libraries = [name for name in ("numpy", "torch") if name in imported]
    libraries = [subject.program.library] if subject.program.library else libraries or ["numpy", "torch"]
    masks = any(variable.params["kind"] == "Binary" for variable in subject.variables.values())
    for library in filter(sys.modules.__contains__, libraries):
        for booleans in (False, True)[: 1 + masks]:
            yield replace(subject, library=library, booleans=booleans)


def _dialect(subject: Subject, settings: Settings) -> tuple[Subject, Witness]:
    """The first on which the code runs; failing that, the one on which it gets furthest."""
    tried = []
    for dialect in _dialects(subject):
        with undisturbed(dialect.library):
            tried.append(witness := Witness(dialect, settings.seed, Deadline(settings.timeout)))
        if not witness.samples[0].error:
            return dialect, witness
    witness = max(tried, key=lambda w: sum(bool(sample.outputs) + bool(sample.gradients) for sample in w.samples))
    return witness.subject, witness
