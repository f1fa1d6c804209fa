"""Why a step is wrong, and what to write in its place."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from ..budget import Deadline, OutOfTime
from ..notation.proof import proof_text
from ..terms import DERIVATIVES, Claim, Problem, Term, build, subterms
from .case import Case
from .drafts import Formula, Site, changes_of, words_of
from .edits import Vocabulary
from .near_misses import is_transposed, near_misses
from .networks import TooManyTerms
from .records import Advice, Change, Spell
from .repairs import SUSPECTS, Search, candidates
from .workbench import length

if TYPE_CHECKING:
    from ..verdicts import Decision, Judge

LONGEST = 20_000  # operations in the text of a fix


def advise(
    problem: Problem,
    claim: Claim,
    step: int,
    decision: Decision | None,
    judge: Judge,
    deadline: Deadline,
    spell: Spell = proof_text,
) -> Advice:
    """Advice on a refuted or ill-shaped step, counted from 1. `decision` is None where the shapes did not fit.

    Out of time, it is as much as has been found.
    """
    if claim.shape is not None:
        return Advice(shape=None if claim.sides[0].fault else claim.sides[0].shape)
    case, advice = Case(problem, claim, step, judge, deadline), Advice()
    with suppress(OutOfTime), np.errstate(all="ignore"):
        if case.left.fault:
            return _mended_left(case, spell)
        advice = _edited(case, spell) or _rewritten(case, spell) or advice
        if is_transposed(case):
            layout = "the gradient (numerator layout)" if case.left.op in ("grad", "vjp") else "the left side"
            layout = "the Jacobian (denominator layout)" if case.left.op == "jacobian" else layout
            advice = advice._replace(slip=f"this is the transpose of {layout}")
        example = decision and decision.counterexample
        if example and example.rhs == "undefined" and case.holds(case.right, case.left):
            return advice._replace(near_misses=("true wherever the right side is defined too",))
        for words in near_misses(case, spell):
            advice = advice._replace(near_misses=(*advice.near_misses, words))
    return advice


def _is_new(case: Case, fix: Term) -> bool:
    """Short enough to show, and more than the left side again."""
    return length(fix) < LONGEST and (length(fix) != length(case.left) or proof_text(fix) != proof_text(case.left))


def _edited(case: Case, spell: Spell) -> Advice | None:
    search = Search(case)
    for draft in islice(search.drafts(), 5):
        fix = search.formula.edited(draft, inline=True)
        if _is_new(case, fix) and case.holds(case.left, fix, case.domain):
            return Advice(fix, changes_of(draft), *words_of(draft, spell), small=True)
    return None


def _rewritten(case: Case, spell: Spell) -> Advice | None:
    for fix in _restatements(case):
        if _is_new(case, fix) and case.holds(case.left, fix, case.domain):
            whole = Site(case.right)
            help = "write the derivative" if case.left.op in DERIVATIVES else "write what the left side comes to"
            return Advice(fix, (Change(case.right, fix, None, whole.span),), help=help)
    return None


def _restatements(case: Case) -> Iterator[Term]:
    """The left side in other words, the best first."""
    left, bench = case.left, case.bench
    if case.derived:
        yield bench.inlined(case.derived)
    if any(term.op in DERIVATIVES for term in subterms(left)):
        with suppress(TooManyTerms):
            plain = case.workbench(None)
            yield plain.inlined(plain.written_out(left))
    elif left.op == "named":
        yield bench.inlined(bench.algebra.fit(bench.algebra.tidy(left.args[0]), left.shape))
    else:
        expanded = bench.algebra.write(bench.simplifier.expanded(bench.algebra.read(left), linear=True))
        yield bench.inlined(bench.algebra.fit(expanded, left.shape))


def _mended_left(case: Case, spell: Spell) -> Advice:
    """No right side can mend an ill-shaped left one, so this is an edit with no `fix`."""
    both = build("stack", case.left, case.right)  # only to hold them together
    faulty = [term for term in subterms(case.left) if term.op == "named" and term.fault]
    formula = Formula(both, [term for term in subterms(*faulty[:1]) if term.op == "named"][::-1][:SUSPECTS])
    for pair in candidates(formula, Vocabulary(case.names[:40], case.dims[:8], True))[:1000]:
        if pair[0].path or pair[0].definition:
            left, right = formula.edited([pair]).args
            if not (left.fault or right.fault) and case.holds(left, right):
                return Advice(None, changes_of([pair]), *words_of([pair], spell), small=True)
    return Advice()
