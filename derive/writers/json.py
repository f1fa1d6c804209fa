"""`--format json`: one object, in ASCII, so that it survives any console."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from math import isfinite
from typing import Any

from ..report import ClaimResult, FileResult
from ..terms import Diagnostic, Span

_CLAIM_KEYS = (
    "name", "line", "end_line", "column", "cell", "verdict", "code", "message", "steps", "failed_step", "fix",
    "conditions", "formula", "shape",
)  # fmt: skip


def json_text(files: Iterable[FileResult], seed: int, status: int) -> str:
    return json.dumps({"version": 1, "seed": seed, "status": status, "files": [_file(file) for file in files]}) + "\n"


def _file(file: FileResult) -> dict[str, Any]:
    return {
        "path": file.path,
        "errors": [_diagnostic(error) for error in file.errors],
        "faults": [_diagnostic(fault) for fault in file.faults],
        "warnings": [_diagnostic(warning) for warning in file.warnings],
        "claims": [_claim(claim) for claim in file.claims],
    }


def _claim(claim: ClaimResult) -> dict[str, Any]:
    return {key: getattr(claim, key) for key in _CLAIM_KEYS} | {
        "error": claim.error if claim.error is not None and isfinite(claim.error) else None,
        "seconds": round(claim.seconds, 6),
        "counterexample": claim.counterexample and asdict(claim.counterexample),
        "diagnostic": claim.diagnostic and _diagnostic(claim.diagnostic),
    }


def _diagnostic(diagnostic: Diagnostic) -> dict[str, Any]:
    return _place(diagnostic.span) | {
        "code": diagnostic.code,
        "message": diagnostic.message,
        "labels": [_place(span) | {"text": text, "primary": primary} for span, text, primary in diagnostic.labels],
        "help": diagnostic.help,
        "edits": [_place(span) | {"text": text} for span, text in diagnostic.edits],
        "notes": diagnostic.notes,
    }


def _place(span: Span | None) -> dict[str, Any]:
    return span._asdict() if span else dict.fromkeys(Span._fields)
