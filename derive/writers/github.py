"""`--format github`: a workflow command for each finding, which GitHub Actions shows beside the line."""

import os
from collections.abc import Iterator
from pathlib import Path

from ..report import FileResult
from .findings import Finding, findings, total
from .styled import plain, printable

_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def github_text(files: list[FileResult], strict: bool) -> str:
    commands = [_command(file, finding) for file in files for finding in findings(file, strict)]
    return "".join(commands) + plain([[("derive: ", ""), *total(files)[2:]]])


def _command(file: FileResult, finding: Finding) -> str:
    kind = "error" if finding.status else "warning"
    properties = ",".join(f"{key}={printable(str(value)).translate(_PROPERTY)}" for key, value in _about(file, finding))
    return f"::{kind} {properties}::{finding.text(file).translate(_MESSAGE)}\n"


def _about(file: FileResult, finding: Finding) -> Iterator[tuple[str, object]]:
    span = finding.diagnostic.span
    path = Path(os.path.abspath((span and span.path) or file.path))
    root = os.environ.get("GITHUB_WORKSPACE") or os.getcwd()  # annotations are placed from the repository's root
    yield "file", (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
    if span and span.cell is None:  # a line of a cell is not a line of the notebook's file
        yield from {"line": span.line, "endLine": span.end_line}.items()
        if span.line == span.end_line:  # GitHub takes columns only within one line
            yield from {"col": span.column, "endColumn": max(span.end_column - 1, span.column)}.items()
    yield "title", f"derive: {finding.level}"
