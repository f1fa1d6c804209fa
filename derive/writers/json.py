"""`--format json`: one object, in ASCII, so that it survives any console."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from ..report import ClaimResult, FileResult
from ..terms import Diagnostic

_CLAIM_KEYS = (
    "name", "line", "end_line", "column", "cell", "verdict", "code", "message", "steps", "failed_step", "fix",
    "conditions", "formula", "shape", "error",
)  # fmt: skip


def json_text(files: Iterable[FileResult], seed: int) -> str:
    return json.dumps({"version": 1, "seed": seed, "files": [_file(file) for file in files]})


def _file(file: FileResult) -> dict[str, Any]:
    return {
        "path": file.path,
        "errors": [_diagnostic(d) for d in file.errors],
        "faults": [_diagnostic(d) for d in file.faults],
        "warnings": [_diagnostic(d) for d in file.warnings],
        "claims": [_claim(claim) for claim in file.claims],
    }


def _claim(claim: ClaimResult) -> dict[str, Any]:
    return {key: getattr(claim, key) for key in _CLAIM_KEYS} | {
        "seconds": round(claim.seconds, 6),
        "counterexample": claim.counterexample and asdict(claim.counterexample),
    }


def _diagnostic(diagnostic: Diagnostic) -> dict[str, Any]:
    place = {key: getattr(diagnostic.span, key, None) for key in ("line", "column", "cell")}
    return place | {"code": diagnostic.code, "message": diagnostic.message}
