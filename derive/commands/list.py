"""`derive list`"""

import re
import sys
from argparse import ArgumentParser, Namespace

from ..checking.files import read_text
from ..checking.targets import built_in
from ..writers.terminal import Terminal


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--paths", action="store_true", help="show where each one is, to read it or copy it")


def run(arguments: Namespace) -> int:
    proofs, terminal = built_in(), Terminal(sys.stdout)
    column = max(map(len, proofs), default=0) + 2
    for name, path in proofs.items():
        about = str(path) if arguments.paths else _title(read_text(path))
        terminal.write(terminal.page.hanging([(name.ljust(column), "bold")], about))
    return 0


def _title(text: str) -> str:
    """The first line of the opening comment or docstring."""
    return re.sub(r'^#|"""', "", text.partition("\n")[0]).strip()
