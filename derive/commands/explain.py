"""`derive explain TARGET [CLAIM]`"""

import shutil
import sys
from argparse import ArgumentParser, Namespace

from ..writers.explain import Explainer
from ..writers.terminal import Terminal
from .deriving import add_options, derive_target, status_of

NARROWEST, WIDEST = 40, 110


def configure(parser: ArgumentParser) -> None:
    add_options(parser, one_target=True)


def run(arguments: Namespace) -> int:
    derivation = derive_target(arguments.target, arguments)
    terminal = Terminal(sys.stdout)
    columns = min(max(shutil.get_terminal_size((100, 24)).columns, NARROWEST), WIDEST)
    terminal.write(Explainer(columns, terminal.page.encoding).lines(derivation))
    return status_of([derivation], arguments)
