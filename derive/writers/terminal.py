"""The report for people: every claim with its verdict, then a diagnostic for each thing that needs attention.

It is the same text everywhere. On a terminal, Rich colours it; elsewhere Rich is not even imported.
"""

import os
from collections.abc import Iterable, Iterator
from typing import TextIO

from ..report import ClaimResult, FileResult
from ..terms import Diagnostic, Problem
from .findings import findings
from .snippets import Page, diagnostic_lines
from .styled import COLOURS, Line, plain, printable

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
            self.console.print(Segments(segments), crop=False)
        self.stream.flush()

    def diagnostic(self, level: str, diagnostic: Diagnostic, source: Problem | FileResult | None = None) -> None:
        self.write(diagnostic_lines(level, diagnostic, source, self.page))


def file_lines(file: FileResult, page: Page, *, strict: bool = False, quiet: bool = False) -> Iterator[Line]:
    """One file's report. `quiet` leaves only its diagnostics."""
    if file.claims and not quiet:
        yield [(file.path, "bold")]
        column = max(len(claim.outcome) for claim in file.claims)
        for claim in file.claims:
            yield from _claim_lines(claim, column, page)
        yield []
    for level, diagnostic, _ in findings(file, strict):
        yield from diagnostic_lines(level, diagnostic, file, page)
        yield []


def _claim_lines(claim: ClaimResult, column: int, page: Page) -> Iterator[Line]:
    formula = " ".join(claim.formula.split())
    if len(formula) > _LONGEST_FORMULA:
        formula = f"{formula[:_LONGEST_FORMULA]} ..."
    name = printable(claim.name)
    heading = f"{name}: {formula}" if formula and name != formula else name
    yield from page.hanging([(f"  {claim.outcome:{column}}  ", COLOURS[claim.outcome])], heading)
    facts = [f"shape {claim.shape}"] if claim.shape else []
    if len(claim.steps) > 1:
        steps = len(claim.steps)
        facts.append(f"step {claim.failed_step} of {steps}" if claim.failed_step else f"{steps} steps")
    if claim.error is not None:
        facts.append(f"finite-difference error {claim.error:.1g}")
    details = [", ".join(facts)]
    if claim.conditions:
        unlisted = len(claim.conditions) - _MOST_CONDITIONS
        details.append(
            f"where {'; '.join(claim.conditions[:_MOST_CONDITIONS])}" + f"; and {unlisted} more" * (unlisted > 0)
        )
    if claim.message and (claim.outcome == "skipped" or claim.outcome == "approximate"):
        details.append(printable(claim.message))
    for detail in filter(None, details):
        yield from page.hanging([(" " * (column + 4), "")], detail, "dim")
