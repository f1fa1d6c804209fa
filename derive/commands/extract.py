"""`derive extract DOCUMENT`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..checking.documents import extract
from ..checking.files import read_text
from ..checking.targets import DOCUMENTS
from ..terms import InputError
from .shared import add_settings, complain, require_not_input, settings_of, write_output


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("document", metavar="DOCUMENT", help="a Markdown or LaTeX file, or a notebook")
    parser.add_argument("-o", "--output", metavar="FILE", help="where to write it (default: standard output)")
    add_settings(parser)


def run(arguments: Namespace) -> int:
    path = arguments.document
    if Path(path).suffix.lower() not in DOCUMENTS:
        raise InputError("usage", f"{path} is not a document", help=f"name a file that ends in {', '.join(DOCUMENTS)}")
    require_not_input(arguments.output, [path])
    text, result = extract(read_text(path), path, settings_of(arguments))
    for error in result.errors:
        complain(error, result)
    write_output(arguments.output, text, [path])
    return 2 if result.errors else 0
