"""The report for people."""

from typing import TextIO

from ..report import FileResult
from ..terms import Diagnostic, Problem


class Terminal:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def diagnostic(self, level: str, diagnostic: Diagnostic, source: Problem | FileResult | None = None) -> None:
        place = f"{source.path}:{diagnostic.span.line}: " if source and diagnostic.span else ""
        print(f"{place}{level}: {diagnostic.message}", file=self.stream)

    def file(self, file: FileResult) -> None:
        for error in file.errors + file.faults:
            self.diagnostic("error", error, file)
        for claim in file.claims:
            print(f"{file.path}:{claim.line}: {claim.verdict} {claim.name} {claim.message or ''}", file=self.stream)
