"""Checks a document: chooses among the readings of each formula, and says what is wrong with those that have none.

A false alarm is the worst outcome. A formula is rejected only if no reading of it is true and there is evidence that
it was understood; otherwise it is `skipped`, with the reason.
"""

from dataclasses import replace

from ...readers.documents import Document
from ...readers.documents.names import Dialect
from ...readers.documents.sources import Passage
from ...readers.proof import read_proof
from ...report import ClaimResult, FileResult
from ...terms import Diagnostic
from ...verdicts import Judge
from ..claims import check_problem
from ..files import read_text
from ..settings import Settings
from .chains import ChainChecker
from .search import Search
from .stated_shapes import check_shape


def check_document(path: str, settings: Settings) -> FileResult:
    document = Document(read_text(path), path)
    result = FileResult(path, check_formulas(checker_of(document, settings)), document.errors, texts=document.texts)
    for block in document.source.proof_blocks:
        checked = _check_block(block, path, settings)
        result.claims += checked.claims
        result.errors += checked.errors
        result.faults += checked.faults
        result.warnings += checked.warnings
    result.claims.sort(key=lambda claim: (claim.cell or 0, claim.line or 0, claim.column or 0))
    return result


def checker_of(document: Document, settings: Settings) -> ChainChecker:
    return ChainChecker(Search(document, Judge(settings.seed)), settings)


def check_formulas(checker: ChainChecker) -> list[ClaimResult]:
    document = checker.document
    shapes = [check_shape(document, shaped) for shaped in document.outline(Dialect.PLAIN).shapes]
    return [*filter(None, shapes), *(result for chain in document.statements.chains for result in checker.check(chain))]


def _check_block(block: Passage, path: str, settings: Settings) -> FileResult:
    """A fenced block is a proof file of its own. Blank lines before it keep its line numbers."""
    result = check_problem(read_proof("\n" * (block.span.line - 1) + block.text, path), settings)
    cell = block.page.cell

    def moved(diagnostic: Diagnostic) -> Diagnostic:
        return diagnostic._replace(
            span=diagnostic.span and diagnostic.span._replace(cell=cell),
            labels=tuple(label._replace(span=label.span._replace(cell=cell)) for label in diagnostic.labels),
            edits=tuple(edit._replace(span=edit.span._replace(cell=cell)) for edit in diagnostic.edits),
        )

    claims = [replace(claim, cell=cell, diagnostic=claim.diagnostic and moved(claim.diagnostic)) for claim in result.claims]
    return FileResult(path, claims, *([*map(moved, found)] for found in (result.errors, result.faults, result.warnings)))
