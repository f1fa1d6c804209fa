"""A whole file's derivation: its setting, and a section for each claim."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from ..budget import Deadline, OutOfTime
from ..checking import Settings, check_claim
from ..checking.claims import outline
from ..checking.steps import spelling
from ..checking.watchdog import Stopped, watched
from ..report import WRONG, ClaimResult, FileResult
from ..terms import Claim, Problem, Term
from ..verdicts import Judge
from .checks import Underived
from .curves import error_curve
from .record import Block, Derivation, Equations, Paragraph, Section, words
from .setting import graph, setting
from .steps import Steps
from .verdicts import Quoter, fix_blocks, statement, verdict_blocks
from .working import Working


def derivation(
    problem: Problem,
    settings: Settings,
    claims: Sequence[Claim] | None = None,
    *,
    brief: bool = False,
    curves: bool = False,
) -> Derivation:
    """Of all the claims, or of some. `brief` leaves out the index notation; `curves` measures finite differences."""
    author = _Author(problem, settings, brief)
    chosen = problem.claims if claims is None else claims
    results = [check_claim(problem, claim, author.judge, settings, author.quoter.spell) for claim in chosen]
    sections = [author.section(claim, result) for claim, result in zip(chosen, results)]
    for claim, section in zip(chosen, sections) if curves else ():
        section.curve = error_curve(claim, settings.seed)
    roots = [*problem.values.values()] if claims is None else [side for claim in claims for side in claim.sides]
    roots += [side for claim in chosen for side in claim.sides]
    symbols = author.steps.program.symbols
    return Derivation(
        problem.title or PurePath(problem.path).name,
        replace(outline(problem), claims=results),
        setting(problem, roots, symbols),
        sections,
        graph(roots, symbols),
    )


def verdicts_only(result: FileResult) -> Derivation:
    """For input that has been checked but has no terms to work from, such as a document."""
    sections = [
        Section(
            claim.name, claim.verdict, Equations([]), [*verdict_blocks(claim, Quoter()), *fix_blocks(claim, Quoter())]
        )
        for claim in result.claims
    ]
    return Derivation(PurePath(result.path).name, result, sections=sections)


class _Author:
    def __init__(self, problem: Problem, settings: Settings, brief: bool) -> None:
        self.settings, self.judge = settings, Judge(settings.seed)
        self.steps = Steps(problem, self.judge)
        self.program, self.working = self.steps.program, Working(self.steps, brief)
        self.quoter = Quoter(spelling(problem), self.program.symbols)

    def section(self, claim: Claim, result: ClaimResult) -> Section:
        section = Section(claim.name, result.verdict, statement(claim, result, self.program.symbols))
        if result.verdict in WRONG:
            fix = self.quoter.terms.get(result.fix or "")
            left = claim.sides[(result.failed_step or 1) - 1]
            section.blocks = [*verdict_blocks(result, self.quoter), *fix_blocks(result, self.quoter, left)]
            if fix and claim.shape is None:
                section.blocks += self._attempt([left, fix])
        else:
            agreed = claim.shape is None and (result.verdict != "unproved" or result.error is not None)
            section.blocks = [
                *(self._attempt(claim.sides) if agreed else ()),
                *verdict_blocks(result, self.quoter, claim),
            ]
        return section

    def _attempt(self, sides: Sequence[Term]) -> list[Block]:
        """The working, as far as it gets. A step that is shown stays shown, since later claims refer to it."""
        blocks: list[Block] = []
        self.steps.checks.deadline = Deadline(self.settings.timeout)
        try:
            watched(lambda: blocks.extend(self.working.claim(sides)), self.settings.timeout)
        except (OutOfTime, Stopped):
            blocks.append(Paragraph(words("Time ran out before all the steps were written.")))
        except (Underived, RecursionError):
            blocks.append(Paragraph(words("No chain of small steps was found: the two sides were compared as wholes.")))
        return blocks
