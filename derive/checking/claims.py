"""One claim, from its terms to its result: shapes first, then each step of the chain on its own."""

from __future__ import annotations

from collections.abc import Callable
from time import perf_counter
from typing import TYPE_CHECKING

from ..budget import Deadline
from ..notation.proof import proof_text
from ..report import VERDICTS, WRONG, ClaimResult, FileResult
from ..terms import Claim, Diagnostic, Problem, Term, shape_text, sides_fit
from .settings import Settings

if TYPE_CHECKING:
    from ..verdicts import Judge

Spell = Callable[[Term], str]


def check_problem(problem: Problem, settings: Settings, spell: Spell = proof_text) -> FileResult:
    from ..verdicts import Judge

    judge = Judge(seed=settings.seed)
    faults = dict.fromkeys(value.fault for value in problem.values.values() if value.fault)
    return FileResult(
        problem.path,
        [check_claim(problem, claim, judge, settings, spell) for claim in problem.claims],
        list(problem.errors),
        [Diagnostic(f.code, f.message, f.term.span, help=f.help) for f in faults],
        list(problem.warnings),
        problem.texts,
    )


def check_claim(
    problem: Problem, claim: Claim, judge: Judge, settings: Settings, spell: Spell = proof_text
) -> ClaimResult:
    start, deadline, first = perf_counter(), Deadline(settings.timeout), claim.sides[0]
    result = ClaimResult(claim.name, "proved", formula=" == ".join(map(spell, claim.sides)))
    if span := claim.span:
        result.line, result.column, result.end_line, result.cell = span.line, span.column, span.end_line, span.cell
    outcomes = []
    if claim.shape is not None:
        fits = not first.fault and first.shape == claim.shape
        outcomes.append(("proved", None, None, None) if fits else ("ill-shaped", "shape", "wrong shape", None))
    for left, right in zip(claim.sides, claim.sides[1:]):
        if fault := left.fault or right.fault:
            outcomes.append(("ill-shaped", fault.code, fault.message, None))
        elif not sides_fit(left, right):
            message = f"compares {shape_text(left.shape)} with {shape_text(right.shape)}"
            outcomes.append(("ill-shaped", "sides", message, None))
        else:
            d = judge.decide(left, right, domain=None if first.fault else first, deadline=deadline)
            outcomes.append((d.verdict, d.code, d.message, d.counterexample))
    result.steps = [o[0] for o in outcomes]
    result.verdict = min(result.steps, key=VERDICTS.index)
    failed = [i for i, v in enumerate(result.steps) if v in WRONG] or [
        i for i, v in enumerate(result.steps) if v == "unproved"
    ]
    if failed:
        result.failed_step = failed[0] + 1
        _, result.code, result.message, result.counterexample = outcomes[failed[0]]
        result.diagnostic = Diagnostic(result.code or "", result.message or "", claim.span)
    result.seconds = perf_counter() - start
    return result
