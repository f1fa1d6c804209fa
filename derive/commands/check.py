"""`derive check TARGET...`"""

import sys
from argparse import ArgumentParser, Namespace

from ..api import Report
from ..checking import check_file
from ..checking.targets import expand
from ..writers.json import json_text
from ..writers.terminal import Terminal
from .shared import add_settings, settings_of


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("targets", nargs="+", metavar="TARGET", help="a file, a folder or a built-in proof")
    parser.add_argument("--format", choices=["text", "json"], default="text")
    parser.add_argument("--strict", action="store_true")
    parser.add_argument("--shapes-only", action="store_true")
    add_settings(parser)


def run(arguments: Namespace) -> int:
    settings = settings_of(arguments)
    report = Report([check_file(path, settings) for path in expand(arguments.targets)], settings)
    if arguments.format == "json":
        print(json_text(report.files, settings.seed))
    else:
        for file in report.files:
            Terminal(sys.stdout).file(file)
    return report.status
