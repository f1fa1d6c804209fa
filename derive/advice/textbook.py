"""Gradients in textbook form, each proved before it is handed out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..budget import Deadline, OutOfTime
from ..terms import InputError, Problem, Term, build, subterms
from .fingerprints import Fingerprints
from .networks import TooManyTerms
from .records import Gradient
from .workbench import Workbench, forward_parts, usable_names

if TYPE_CHECKING:
    from ..verdicts import Judge


def gradients(
    problem: Problem, of: Term, wrt: Sequence[Term], judge: Judge, deadline: Deadline | None = None, steps: bool = False
) -> list[Gradient]:
    """The gradient of `of` in each of `wrt`. Raises InputError if there is none, or none that can be proved.

    Each is one expression in the file's names; with `steps`, a new name, defined through further new names.
    """
    deadline = deadline or Deadline()
    lefts = [build("grad", of, x) for x in wrt]
    if fault := next((left.fault for left in lefts if left.fault), None):
        raise InputError(fault.code, fault.message, fault.term.span, fault.help)
    names = usable_names([*problem.values.values(), *subterms(of, *wrt)])
    reason = "out of time"
    try:
        for prints in Fingerprints(forward_parts(of), judge.seed), None:
            bench = Workbench([of], names, prints, deadline)
            if steps:
                terms = bench.in_steps(of, wrt, user_names(problem))
            else:
                terms = [bench.inlined(bench.opened(bench.written_out(left), of)) for left in lefts]
            decisions = (judge.decide(left, term, deadline=deadline, brief=True) for left, term in zip(lefts, terms))
            if not (doubt := next((d for d in decisions if d.verdict != "proved"), None)):
                return list(_records(of, wrt, terms, {*names}))
            reason = doubt.message or doubt.verdict
    except OutOfTime:
        reason = "out of time"
    raise InputError("unproved", f"no gradient of `{of.name or 'this'}` could be proved: {reason}")


def simplified(term: Term, seed: int = 0) -> Term | None:
    """`term` with its derivatives carried out, in as few operations as can be found, reusing the names under it.

    Unlike a gradient it has not been proved. None if it is a Jacobian that cannot be written.
    """
    bench = Workbench([term], usable_names(subterms(term)), Fingerprints(forward_parts(term), seed), Deadline())
    try:
        return bench.inlined(bench.written_out(term))
    except TooManyTerms:
        return None


def user_names(problem: Problem) -> set[str]:
    return {*problem.values, *problem.functions, *problem.reserved}


def _records(of: Term, wrt: Sequence[Term], terms: list[Term], names: set[Term]) -> Iterator[Gradient]:
    for x, term in zip(wrt, terms):
        yield Gradient(of, x, term, tuple([t for t in subterms(term) if t.name and t not in names]))
