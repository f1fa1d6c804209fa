"""`derive check TARGET...`"""

import os
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Generator, Iterable
from contextlib import closing
from typing import NoReturn

from ..api import NOTHING_CHECKED, Report
from ..checking import Settings, check_file
from ..checking.targets import expand
from ..report import FileResult
from ..terms import Diagnostic
from ..writers.findings import total
from ..writers.progress import ProgressBar
from ..writers.terminal import Terminal, file_lines
from .shared import STANDARD_OUTPUT, add_settings, complain, natural, require_not_input, settings_of, write_output

Stamp = tuple[str, tuple[int, ...]]  # a path, and something that saving the file changes

_POLL_SECONDS = 0.2


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("targets", nargs="+", metavar="TARGET", help="a file, a folder or the name of a built-in proof")
    add("--format", choices=["text", "json", "junit", "github"], default="text", help="(default: text)")
    add("-o", "--output", metavar="FILE", help="write that format here, and still show the text report")
    add("-q", "--quiet", action="store_true", help="leave the list of claims out of the text report")
    add("--strict", action="store_true", help="fail on `loose` and `skipped` formulas too")
    add("--allow-empty", action="store_true", help="succeed even if there is no claim to check")
    add("--shapes-only", action="store_true", help="check shapes, and prove nothing")
    add("--watch", action="store_true", help="check again whenever a file changes")
    add("-j", "--jobs", type=natural, metavar="N", help="worker processes, or 0 for none (default: as the run needs)")
    add_settings(parser)
    parser.epilog = "exit status: 0 nothing wrong, 1 a wrong claim, 2 bad input, 3 unproved, 4 an internal error"


def run(arguments: Namespace) -> int:
    settings, paths = settings_of(arguments), expand(arguments.targets)
    require_not_input(arguments.output, paths)
    if arguments.watch:
        _watch(arguments, settings)
    with closing(_results(paths, settings, arguments.jobs)) as results:
        return _show(results, settings, arguments)


def _results(paths: list[str], settings: Settings, jobs: int | None) -> Generator[FileResult, None, None]:
    if jobs == 0:
        yield from (check_file(path, settings) for path in paths)
        return
    from ..checking.workers import check_files

    with closing(ProgressBar(len(paths))) as bar, closing(check_files(paths, settings, jobs, bar.show)) as results:
        for result in results:
            bar.close()  # out of the report's way; it comes back with the next news
            yield result


def _show(results: Iterable[FileResult], settings: Settings, arguments: Namespace) -> int:
    """The text report appears file by file; the other formats need the whole."""
    report, to_file = Report([], settings), arguments.output not in STANDARD_OUTPUT
    terminal = Terminal(sys.stdout) if to_file or arguments.format == "text" else None
    for file in results:
        report.files.append(file)
        if terminal:
            terminal.write(file_lines(file, terminal.page, strict=settings.strict, quiet=arguments.quiet))
    if terminal:
        terminal.write([total(report.files)])
    if to_file or not terminal:
        write_output(arguments.output, _formatted(report, arguments), [file.path for file in report.files])
    if report.is_empty and not any(file.errors for file in report.files):
        advice = "a claim is a line such as `assert grad(J, W) == dz @ x.T`; `--allow-empty` accepts having none"
        complain(Diagnostic("no-claims", NOTHING_CHECKED, help=advice))
    return report.status


def _formatted(report: Report, arguments: Namespace) -> str:
    if arguments.format == "json":
        from ..writers.json import json_text

        return json_text(report.files, report.settings.seed, report.status)
    if arguments.format == "junit":
        from ..writers.junit import junit_text

        return junit_text(report.files, report.settings.strict)
    if arguments.format == "github":
        from ..writers.github import github_text

        return github_text(report.files, report.settings.strict)
    return f"{report.text(quiet=arguments.quiet)}\n"


def _watch(arguments: Namespace, settings: Settings) -> NoReturn:
    """Until Ctrl-C. A file is checked again once it has changed and then held still for one poll."""
    notices = Terminal(sys.stderr)
    results: dict[Stamp, FileResult] | None = None
    seen = _stamps(arguments.targets)
    while True:
        before, seen = seen, _stamps(arguments.targets)
        if seen == before and (results is None or seen != list(results)):
            known = results or {}
            fresh = {f.path: f for f in _results([s[0] for s in seen if s not in known], settings, arguments.jobs)}
            results = {stamp: known.get(stamp) or fresh[stamp[0]] for stamp in seen}
            if notices.console:
                notices.console.clear()
            _show(results.values(), settings, arguments)
            sys.stdout.flush()
            notices.write([[("watching for changes; Ctrl-C stops", "dim")]])
        time.sleep(_POLL_SECONDS)


def _stamps(targets: list[str]) -> list[Stamp]:
    stamps: list[Stamp] = []
    for path in expand(targets):
        try:
            status = os.stat(path)
            stamps.append((path, (status.st_mtime_ns, status.st_size, status.st_ino)))
        except OSError:
            stamps.append((path, ()))
    return stamps
