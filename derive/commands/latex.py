"""`derive latex TARGET [CLAIM] [-o out.tex | out.pdf | out.md]`"""

import shutil
import subprocess
from argparse import ArgumentParser, Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from ..checking.targets import expand
from ..terms import InputError
from ..writers.latex import latex_document
from ..writers.markdown import markdown_document
from .deriving import add_options, derive_files, status_of
from .shared import write_output

ENGINES = ("pdflatex", "xelatex", "lualatex")
TEX_SECONDS = 300
_FORMATS = {".pdf": "pdf", ".md": "markdown", ".markdown": "markdown"}
_INSTALL = (
    "install TeX Live (`apt install texlive-latex-base`, or `brew install --cask basictex`) or MiKTeX; "
    "or write `-o out.tex` and compile that elsewhere"
)


def configure(parser: ArgumentParser) -> None:
    add_options(parser, one_target=True)
    parser.add_argument("-o", "--output", metavar="FILE", help="a .tex, .pdf or .md file (default: standard output)")
    parser.add_argument("--format", choices=["latex", "markdown", "pdf"], help="default: by the name of FILE")
    parser.add_argument("--fragment", action="store_true", help="no preamble, for \\input")


def run(arguments: Namespace) -> int:
    format = arguments.format or _FORMATS.get(Path(arguments.output or "").suffix.lower(), "latex")
    engine = next(filter(None, map(shutil.which, ENGINES)), None)
    if format == "pdf" and arguments.fragment:
        raise InputError("usage", "a fragment is not a whole document, so it makes no PDF", help="drop `--fragment`")
    if format == "pdf" and not engine:
        raise InputError("no-tex", "a PDF needs TeX, and none is on the PATH", help=_INSTALL)
    paths = expand([arguments.target])
    derivations = derive_files(paths, arguments)
    if shown := [derivation for derivation in derivations if derivation.sections]:
        if format == "markdown":
            text = "\n".join(map(markdown_document, shown))
        else:
            text = latex_document(*shown, fragment=arguments.fragment)
        write_output(arguments.output, _compiled(text, engine) if format == "pdf" and engine else text, paths)
    return status_of(derivations, arguments)


def _compiled(text: str, engine: str) -> bytes:
    with TemporaryDirectory() as folder:
        source = Path(folder, "derivation.tex")
        source.write_text(text, encoding="utf-8")
        command = [engine, "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", source.name]
        try:
            done = subprocess.run(
                command,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=TEX_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise InputError("tex", f"cannot run {engine}: {error}", help=_INSTALL) from None
        if done.returncode or not source.with_suffix(".pdf").exists():
            reason = next((line[2:] for line in done.stdout.splitlines() if line.startswith("! ")), "it gave no reason")
            raise InputError(
                "tex", f"{Path(engine).name} failed: {reason}", help="it needs amsmath, amssymb and geometry"
            )
        return source.with_suffix(".pdf").read_bytes()
