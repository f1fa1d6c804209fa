"""What the commands have in common: their options, reading a TARGET, and writing `-o` safely."""

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path

from ..checking import Settings, load
from ..checking.targets import expand
from ..report import FileResult
from ..terms import Diagnostic, InputError, Problem
from ..writers.terminal import Terminal

STANDARD_OUTPUT = (None, "-", "/dev/stdout")  # as `-o`


def add_settings(parser: ArgumentParser) -> None:
    """`--seed` and `--timeout`; `settings_of` reads them back."""
    parser.add_argument("--seed", type=natural, default=Settings.seed, help="for the random instances (default: 0)")
    parser.add_argument(
        "--timeout", type=seconds, default=Settings.timeout, metavar="SECONDS", help="for each claim (default: 10)"
    )


def settings_of(arguments: Namespace) -> Settings:
    return Settings(**{f.name: getattr(arguments, f.name) for f in fields(Settings) if f.name in arguments})


def natural(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number, 0 or more")
    return int(text)


def seconds(text: str) -> float:
    if not float(text) > 0:
        raise ArgumentTypeError(f"{text!r} is not a positive number of seconds")
    return float(text)


def load_target(target: str) -> Problem:
    """The file or built-in proof that `target` names. What could not be read is shown, and is in `.errors`."""
    paths = expand([target])
    if len(paths) != 1:
        raise InputError("usage", f"{target} holds {len(paths)} files to check", help="name one file")
    problem = load(paths[0])
    for error in problem.errors:
        complain(error, problem)
    return problem


def complain(diagnostic: Diagnostic, source: Problem | FileResult | None = None, level: str = "error") -> None:
    """Shows a diagnostic on standard error."""
    Terminal(sys.stderr).diagnostic(level, diagnostic, source)


def require_not_input(path: str | None, inputs: Iterable[str | Path]) -> None:
    """By any name: a link to an input is that input."""
    if path and os.path.isfile(path) and any(os.path.exists(i) and os.path.samefile(path, i) for i in inputs):
        raise InputError("output", f"{path} is an input, and is left as it is", help="give `-o` another name")


def write_output(path: str | None, content: str | bytes, inputs: Iterable[str | Path]) -> None:
    """Writes all of `content` or none of it, and never over an input."""
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    if path is None or path in STANDARD_OUTPUT:
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        return
    require_not_input(path, inputs)
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe, which must not be replaced
            Path(path).write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise InputError("output", f"cannot write {path}: {error.strerror}") from None


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".derive-{os.urandom(6).hex()}.tmp")
    try:
        draft.write_bytes(data)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
