"""One file, from its path to its results. Its suffix chooses the reader."""

import os
import re
import sys
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import TypeVar

from ..report import FileResult
from ..terms import InputError, Problem
from . import failures
from .claims import check_problem
from .settings import Settings
from .targets import DOCUMENTS, built_in
from .watchdog import watched

Opened = TypeVar("Opened", Problem, FileResult)

LARGEST_FILE = 64 << 20  # characters: notebooks hold pictures. Each reader has a smaller limit of its own
READING_SECONDS = 60.0


def read_text(path: str | Path) -> str:
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InputError("unreadable", f"cannot read {path}: {error.strerror}", help=_like_built_in(path)) from None
    except UnicodeDecodeError:
        raise InputError("encoding", f"{path} is not UTF-8 text", help="save it as UTF-8") from None
    if len(text) > LARGEST_FILE:
        raise InputError("too-large", f"{path} is larger than {LARGEST_FILE >> 20} MB")
    return text


def _like_built_in(path: str | Path) -> str | None:
    from difflib import get_close_matches

    close = [] if os.path.lexists(path) else get_close_matches(str(path).removesuffix(".proof"), built_in(), 1)
    return f"there is a built-in proof `{close[0]}`; `derive list` shows them all" if close else None


def is_python(path: str | Path) -> bool:
    return Path(path).suffix.lower() == ".py"


def load(path: str | Path) -> Problem:
    """The claims of a proof file or of a Python module. What cannot be read is in `.errors`."""
    return _attempt(Problem, str(path), lambda: _read(str(path)), READING_SECONDS)


def load_source(text: str, path: str) -> Problem:
    from ..readers.proof import read_proof

    return _attempt(Problem, path, lambda: read_proof(text, path), READING_SECONDS)


def open_file(path: str, settings: Settings) -> Problem | FileResult:
    """Claims that are still to be judged; or results, where the verdicts decide how the file is read."""
    seconds = READING_SECONDS + 50 * settings.timeout
    if Path(path).suffix.lower() in DOCUMENTS:
        from .documents import check_document

        return _attempt(FileResult, path, lambda: check_document(read_text(path), path, settings), seconds)
    if is_python(path) and _declares_inputs(path):
        from .code import check_module

        return _attempt(FileResult, path, lambda: check_module(path, settings), seconds)
    return load(path)


def _declares_inputs(path: str) -> bool:
    """Whether a Python file holds backward code, and not claims. What cannot be read is for `load` to report."""
    with suppress(InputError):
        return bool(re.search(r"^INPUTS\s*[:=]", read_text(path), re.MULTILINE))
    return False


def check_file(path: str, settings: Settings) -> FileResult:
    opened = open_file(path, settings)
    return check_problem(opened, settings) if isinstance(opened, Problem) else opened


def _read(path: str) -> Problem:
    text = read_text(path)
    if is_python(path):
        from ..readers.symbolic import read_module

        with redirect_stdout(sys.stderr):  # what the module prints is no part of the report
            return read_module(path)
    from ..readers.proof import read_proof

    return read_proof(text, path)


def _attempt(kind: type[Opened], path: str, work: Callable[[], Opened], seconds: float) -> Opened:
    """What `work` makes of a file; or, whatever goes wrong, a record of that kind with the error in it."""
    try:
        return watched(work, seconds)
    except InputError as error:
        return kind(path, errors=[error.diagnostic])
    except failures.CAUGHT as error:
        return kind(path, errors=[failures.of_exception(error).of_file(path)])
