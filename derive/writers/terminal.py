"""The report for people: every claim with its verdict, then a diagnostic for each thing that needs attention.

It is the same text everywhere. On a terminal, Rich colours it; elsewhere Rich is not even imported.
"""

import os
from collections.abc import Iterable, Iterator
from typing import TextIO

from ..report import WRONG, ClaimResult, FileResult
from ..terms import Diagnostic, Problem
from .findings import Finding, findings
from .styled import COLOURS, Line, Page, plain, printable

_LONGEST_FORMULA, _MOST_CONDITIONS = 300, 6


class Terminal:
    def __init__(self, stream: TextIO) -> None:
        self.stream, self.console = stream, None
        self.page = Page(encoding=stream.encoding or "utf-8")
        if stream.isatty() or os.environ.get("FORCE_COLOR"):
            from rich.console import Console

            self.console = Console(file=stream)
            if stream.isatty():
                self.page = Page(self.console.width, self.page.encoding)

    def write(self, lines: Iterable[Line]) -> None:
        if self.console is None:
            self.stream.write(plain(lines, self.page.encoding))
        else:
            from rich.segment import Segment, Segments

            segments = []
            for line in lines:
                segments += [
                    Segment(printable(t, self.page.encoding), self.console.get_style(s or "none")) for t, s in line
                ]
                segments.append(Segment.line())
            try:
                self.console.print(Segments(segments), crop=False)
            except SystemExit:  # Rich's answer to a closed pipe is status 1, which here means a wrong claim
                raise BrokenPipeError from None
        self.stream.flush()

    def diagnostic(self, level: str, diagnostic: Diagnostic, source: Problem | FileResult | None = None) -> None:
        self.write(Finding(level, diagnostic).lines(source, self.page))


def file_lines(file: FileResult, page: Page, *, strict: bool = False, quiet: bool = False) -> Iterator[Line]:
    """One file's report. `quiet` leaves only its diagnostics."""
    if file.claims and not quiet:
        yield [(file.path, "bold")]
        column = max(len(claim.outcome) for claim in file.claims)
        for claim in file.claims:
            yield from _claim_lines(claim, column, page)
        yield []
    for finding in findings(file, strict):
        yield from finding.lines(file, page)
        yield []


def _claim_lines(claim: ClaimResult, column: int, page: Page) -> Iterator[Line]:
    yield from page.hanging([(f"  {claim.outcome:{column}}  ", COLOURS[claim.outcome])], _heading(claim))
    details = [", ".join(_facts(claim))]
    if claim.conditions:
        conditions, unlisted = claim.conditions[:_MOST_CONDITIONS], len(claim.conditions) - _MOST_CONDITIONS
        details.append(f"where {'; '.join(conditions)}" + f"; and {unlisted} more" * (unlisted > 0))
    if claim.message and claim.outcome in ("skipped", "approximate"):
        details.append(claim.message)
    for detail in filter(None, details):
        yield from page.hanging([(" " * (column + 4), "")], printable(detail), "dim")


def _heading(claim: ClaimResult) -> str:
    """`name: formula`, without a name that only repeats the left side."""
    formula, name = " ".join(claim.formula.split()), printable(claim.name)
    left = name.replace(" ", "")
    repeats = formula.replace(" ", "").startswith(left[:-3] if left.endswith("...") else f"{left}=")
    if len(formula) > _LONGEST_FORMULA:
        formula = f"{formula[:_LONGEST_FORMULA]} ..."
    return formula if repeats and formula else ": ".join(filter(None, [name, formula]))


def _facts(claim: ClaimResult) -> Iterator[str]:
    if claim.line:
        yield f"cell {claim.cell}, " * (claim.cell is not None) + f"line {claim.line}"
    if claim.shape:
        yield f"shape {claim.shape}"
    if (steps := len(claim.steps)) > 1:
        yield f"fails at step {claim.failed_step} of {steps}" if claim.failed_step else f"{steps} steps"
    if claim.error is not None and claim.verdict not in WRONG:
        yield f"finite-difference error {claim.error:.1g}"
    span = claim.diagnostic.span if claim.diagnostic else None
    if span and claim.line and span.cell == claim.cell and not span.path and span.line < claim.line:
        yield f"because of line {span.line}"
