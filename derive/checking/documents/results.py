"""Results, placed in the document."""

from dataclasses import replace
from typing import NamedTuple

from ...readers.documents.sources import Passage
from ...readers.documents.syntax import Unreadable
from ...report import ClaimResult
from ...terms import Diagnostic, Label, Term


class Checked(NamedTuple):
    result: ClaimResult
    equalities: tuple[tuple[Term, Term], ...] = ()  # what its steps were read as


def located(result: ClaimResult, place: Passage) -> ClaimResult:
    line, column, end_line, _, cell, _ = place.span
    return replace(result, line=line, column=column, end_line=end_line, cell=cell, formula=place.quoted)


def remark(code: str, message: str, place: Passage, help: str | None = None) -> Diagnostic:
    return Diagnostic(code, message, place.span, (Label(place.span, primary=True),), help)


def skipped(name: str, place: Passage, why: Unreadable, code: str = "not-understood") -> ClaimResult:
    help = why.help and f"say it in a comment: `{why.help}`"
    message = why.reason + (f"; {help}" if help else "")
    diagnostic = remark(code, why.reason, place, help)
    return located(
        ClaimResult(name, "skipped", code=code, message=message, steps=["skipped"], diagnostic=diagnostic), place
    )


def loose(result: ClaimResult, place: Passage, liberties: list[str]) -> ClaimResult:
    message = "; ".join(liberties)
    diagnostic = remark("loose", message, place)
    return replace(result, verdict="loose", code="loose", message=message, shape=None, diagnostic=diagnostic)
