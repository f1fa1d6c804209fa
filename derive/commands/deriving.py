"""What `explain`, `latex` and `report` have in common."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from difflib import get_close_matches
from typing import TypeVar

from ..api import NOTHING_CHECKED, Report
from ..checking.files import open_file
from ..checking.targets import resolve
from ..derivation.document import derivation, verdicts_only
from ..derivation.record import Derivation
from ..report import ClaimResult, FileResult
from ..terms import Claim, Diagnostic, InputError
from .shared import add_settings, complain, settings_of


def add_options(parser: ArgumentParser, *, one_target: bool) -> None:
    if one_target:
        parser.add_argument("target", metavar="TARGET", help="a file or a built-in proof")
        parser.add_argument("claim", nargs="?", metavar="CLAIM", help="a claim's name or line (default: all)")
    else:
        parser.add_argument("targets", nargs="+", metavar="TARGET", help="a file, a folder or a built-in proof")
    parser.add_argument("--brief", action="store_true", help="matrix forms only, without the index notation")
    add_settings(parser)


def derive_target(target: str, arguments: Namespace, *, curves: bool = False) -> Derivation:
    """What cannot be read is shown on standard error, and the rest is derived."""
    settings, wanted = settings_of(arguments), getattr(arguments, "claim", None)
    source = open_file(resolve(target), settings)
    for error in source.errors:
        complain(error, source)
    if isinstance(source, FileResult):
        source.claims = _chosen(source.claims, wanted) or source.claims
        return verdicts_only(source)
    return derivation(source, settings, _chosen(source.claims, wanted), brief=arguments.brief, curves=curves)


Chosen = TypeVar("Chosen", Claim, ClaimResult)


def _chosen(claims: Sequence[Chosen], wanted: str | None) -> list[Chosen] | None:
    if wanted is None or not claims:
        return None
    lines = [claim.line if isinstance(claim, ClaimResult) else claim.span and claim.span.line for claim in claims]
    found = [claim for claim in claims if claim.name == wanted]
    if found := found or [claim for claim, line in zip(claims, lines) if str(line) == wanted]:
        return found
    names = [claim.name for claim in claims]
    close = get_close_matches(wanted, names, 3)
    listing = ", ".join(f'"{name}"' for name in close or names[:12])
    raise InputError(
        "no-claim", f'there is no claim "{wanted}"', help=f"{'the nearest' if close else 'there'} are {listing}"
    )


def status_of(derivations: Sequence[Derivation], arguments: Namespace) -> int:
    """As for `derive check`."""
    report = Report([derivation.result for derivation in derivations], settings_of(arguments))
    if report.is_empty and not any(file.errors for file in report.files):
        complain(Diagnostic("no-claims", NOTHING_CHECKED))
    return report.status
