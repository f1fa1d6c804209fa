"""One file, from its path to its results. Its suffix chooses the reader."""

from importlib import import_module
from pathlib import Path

from ..report import FileResult
from ..terms import InputError, Problem
from .claims import check_problem
from .settings import Settings
from .targets import DOCUMENTS


def read_text(path: str | Path) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError("unreadable", f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError("encoding", f"{path} is not UTF-8 text", help="save it as UTF-8") from None


def load(path: str | Path) -> Problem:
    """The claims of a proof file or of a Python module. What cannot be read is in `.errors`."""
    try:
        if Path(path).suffix == ".py":
            from ..readers.symbolic import read_module

            return read_module(str(path))
        from ..readers.proof import read_proof

        return read_proof(read_text(path), str(path))
    except InputError as error:
        return Problem(str(path), errors=[error.diagnostic])


def check_file(path: str, settings: Settings) -> FileResult:
    if Path(path).suffix.lower() in DOCUMENTS:
        result: FileResult = import_module(".documents", __package__).check_document(path, settings)
        return result
    return check_problem(load(path), settings)
