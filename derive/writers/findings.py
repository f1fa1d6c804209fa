"""What a file's results hold for someone to act on, in one list that the terminal and the CI formats all follow."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ..report import VERDICTS, WRONG, ClaimResult, FileResult
from ..terms import Diagnostic, Problem, Span
from .styled import COLOURS, Line, Page, plain, printable


class Finding(NamedTuple):
    level: str  # a verdict, `error` or `warning`
    diagnostic: Diagnostic
    status: int = 0  # the exit status that it calls for

    @property
    def title(self) -> str:
        return f"{self.level} at line {span.line}" if (span := self.diagnostic.span) else self.level

    def lines(self, source: Problem | FileResult | None, page: Page) -> Iterable[Line]:
        from .snippets import diagnostic_lines  # a run with nothing to tell never needs it

        return diagnostic_lines(self.level, self.diagnostic, source, page)

    def text(self, file: FileResult) -> str:
        return plain(self.lines(file, Page())).rstrip()


class Names:
    """Names for tests. Tools merge tests of one name, which could hide a failure behind a success."""

    def __init__(self) -> None:
        self.uses: Counter[str] = Counter()

    def fresh(self, name: str) -> str:
        name = printable(name)
        self.uses[name] += 1
        return name if self.uses[name] == 1 else self.fresh(f"{name} ({self.uses[name]})")


def claim_finding(claim: ClaimResult, strict: bool) -> Finding:
    span = Span(claim.line, claim.column or 1, claim.line, claim.column or 1, claim.cell) if claim.line else None
    diagnostic = claim.diagnostic or Diagnostic(claim.code or claim.verdict, claim.message or claim.name, span)
    level = claim.steps[claim.failed_step - 1] if claim.verdict in WRONG and claim.failed_step and claim.steps else None
    return Finding(level or claim.verdict, diagnostic, claim.status(strict))


def file_findings(file: FileResult) -> list[Finding]:
    """Those that belong to no one claim."""
    errors = [Finding("error", error, 4 if error.code == "internal" else 2) for error in file.errors]
    return errors + [Finding("ill-shaped", fault, 1) for fault in file.faults]


def findings(file: FileResult, strict: bool) -> list[Finding]:
    """In the order of the source. A fault that several claims run into comes once, with the best help on offer."""
    found = [*file_findings(file), *(Finding("warning", warning) for warning in file.warnings)]
    faults = {(fault.code, fault.span): len(file.errors) + index for index, fault in enumerate(file.faults)}
    for claim in file.claims:
        if not (claim.status(strict) or (claim.diagnostic and claim.verdict != "skipped")):
            continue
        finding = claim_finding(claim, strict)
        index = faults.get((finding.diagnostic.code, finding.diagnostic.span))
        if index is None:
            found.append(finding)
        elif finding.diagnostic.edits and not found[index].diagnostic.edits:
            found[index] = finding
    return sorted(found, key=lambda f: (span.cell or 0, span.line) if (span := f.diagnostic.span) else (0, 0))


def tally(title: str, files: Iterable[FileResult]) -> Line:
    """`layer.proof: 4 proved, 1 ill-shaped`"""
    counts: Counter[str] = Counter()
    for file in files:
        counts.update(claim.outcome for claim in file.claims)
        counts.update({"ill-shaped definition": len(file.faults), "error": len(file.errors)})
        counts.update(warning=len(file.warnings))
    line = [(title, "bold"), (": ", "")]
    for word in ("well-shaped", *VERDICTS[::-1], "ill-shaped definition", "error", "warning"):
        if count := counts[word]:
            plural = "s" * (count > 1 and word.endswith(("definition", "error", "warning")))
            line += [(f"{count} {word}{plural}", COLOURS[word.split()[0]]), (", ", "")]
    return line[:-1] if counts.total() else [*line, ("no claims", "")]


def total(files: list[FileResult]) -> Line:
    return tally(files[0].path if len(files) == 1 else f"{len(files)} files", files)
