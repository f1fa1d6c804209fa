"""What one run of the user's code on symbols keeps, and the ways in which such a run can stop.

The stops derive from `BaseException`, so that an `except Exception` in the user's code cannot swallow them.
"""

from __future__ import annotations

import linecache
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache
from inspect import unwrap
from pathlib import Path
from types import CodeType, FrameType
from typing import TYPE_CHECKING, Any, NamedTuple

from ...terms import Diagnostic, Dim, Fault, Shape, Span, Term, subterms, variable

if TYPE_CHECKING:
    from .loops import Loop

_LIBRARIES = ("derive", "numpy", "scipy", "torch")


class Stop(BaseException):
    code = "untraced"

    def __init__(self, reason: str, help: str | None = None, span: Span | None = None) -> None:
        super().__init__(reason)
        self.diagnostic = Diagnostic(self.code, reason, span or here(), help=help)
        if session := ACTIVE.get(None):
            session.stops.append(self)  # even a bare `except` leaves this behind


class Untraceable(Stop):
    """The code does something that has no meaning at all sizes and values at once."""


class Misfit(Stop):
    """Shapes that do not fit."""

    code = "misfit"


class Split(Stop):
    """The code asks something of the sizes that only some satisfy. The `cases`, substitutions for dims, cover all."""

    def __init__(self, question: str, cases: list[dict[str, Dim]]) -> None:
        super().__init__(f"{question} depends on the sizes in too many ways")
        self.cases = cases


class Seen(NamedTuple):
    """An expression that the code evaluated."""

    span: Span
    term: Term
    scope: dict[Term | Dim | str, str]  # how to write a value, a size or a library at that place


@dataclass
class Session:
    texts: dict[str, str] = field(default_factory=dict)  # source to trace in place of a file's own
    seen: list[Seen] | None = None  # kept only when asked for
    forward_lines: set[tuple[str | None, int]] = field(default_factory=set)  # likewise
    loops: list[Loop] = field(default_factory=list)  # those over a symbolic size that are open, outermost first
    driven: list[FrameType | None] = field(default_factory=list)  # the generators that `for` statements run
    opened: int = 0  # how many such loops there have been
    variables: dict[str, Term] = field(default_factory=dict)
    unknowns: dict[Term, Diagnostic] = field(default_factory=dict)  # values that the trace lost, each with the reason
    stops: list[Stop] = field(default_factory=list)
    asserting: bool = False
    catching: int = 0  # how many `try` statements are open
    assumed: dict[Term, Diagnostic] = field(default_factory=dict)  # values that have to be defined everywhere
    in_backward: bool = False
    spelt: Diagnostic | None = None  # where a symbol was first turned into text
    fault: Fault | None = None  # the first
    winners: dict[Term, Term] = field(default_factory=dict)  # for each `argmax`, its one-hot form
    callers: dict[Term, tuple[Span, ...]] = field(default_factory=dict)  # what led to each of the backward's names
    draws: list[tuple[Term | None, Callable[[Mapping[str, int]], Any]]] = field(default_factory=list)  # `rules.chance`
    saved: dict[int, tuple[Any, Any]] = field(default_factory=dict)  # the user's containers, each with a copy

    def fresh(self, name: str, shape: Shape, kind: str = "Real", **options: Any) -> Term:
        while name in self.variables:
            name += "_"
        return self.variables.setdefault(name, variable(name, shape, kind, **options))

    def unknown(self, shape: Shape, reason: str, span: Span | None, help: str | None = None) -> Term:
        """Stands for a value that cannot be traced, so that what does not depend on it can still be proved."""
        term = self.fresh("unknown", shape)
        self.unknowns[term] = Diagnostic("untraced", reason, span, help=help)
        return term

    def assume_defined(self, term: Term, reason: str) -> None:
        """The trace is faithful only if this is finite for all inputs. `reason` says what is wrong otherwise."""
        if self.loops:
            raise Untraceable(reason)
        self.assumed[term] = Diagnostic("untraced", reason, here())

    def end_forward(self, outputs: Iterable[Term]) -> None:
        """A line that only prepares a gradient, as those of a fused loss do, counts with the backward pass."""
        self.in_backward = True
        if self.seen:
            used = {(term.span.path, term.span.line) for term in subterms(*outputs) if term.span}
            computing = {(term.span.path, term.span.line) for _, term, _ in self.seen if term.span}
            self.forward_lines = {(span.path, span.line) for span, _, _ in self.seen} - (computing - used)

    def in_forward(self, span: Span) -> bool:
        return (span.path, span.line) in self.forward_lines

    def defined(self, term: Term) -> Term:
        if self.in_backward and self.seen is not None:
            self.callers[term] = tuple(filter(None, places()))[1:]
        return term

    def save(self, container: Any) -> None:
        """Note the contents of something that the code is about to change, to take the symbols out of it afterwards."""
        contents = container if isinstance(container, list | dict | set) else getattr(container, "__dict__", None)
        if isinstance(contents, list | dict | set) and id(contents) not in self.saved:
            self.saved[id(contents)] = contents, contents.copy()

    def restore(self) -> None:
        for contents, before in self.saved.values():
            if isinstance(contents, dict):  # never emptied, for it may be a module's globals
                for key in contents.keys() - before.keys():
                    del contents[key]
                contents.update(before)
            else:
                contents.clear()
                (contents.extend if isinstance(contents, list) else contents.update)(before)


ACTIVE: ContextVar[Session] = ContextVar("session")


@lru_cache(maxsize=1024)
def _is_users(path: str, module: str) -> bool:
    standard = Path(path).is_relative_to(sysconfig.get_path("stdlib")) and "site-packages" not in Path(path).parts
    return not (standard or path.startswith("<frozen") or module.partition(".")[0] in _LIBRARIES)


def is_users(code: CodeType, namespace: dict[str, Any]) -> bool:
    return _is_users(code.co_filename, namespace.get("__name__") or "")


def source_lines(path: str) -> list[str]:
    session = ACTIVE.get(None)
    if session and path in session.texts:
        return session.texts[path].splitlines(keepends=True)
    return linecache.getlines(path)


def span_of(path: str, line: int, end_line: int, start: int, end: int) -> Span | None:
    """The span of a place that Python gives in bytes from 0; None if the source is not at hand."""
    lines = source_lines(path)
    if not 0 < line <= end_line <= len(lines):
        return None
    start, end = (len(lines[n - 1].encode()[:at].decode(errors="ignore")) for n, at in ((line, start), (end_line, end)))
    return Span(line, start + 1, end_line, end + 1, path=path)


@lru_cache(maxsize=256)
def _positions(code: CodeType) -> list[Any]:
    return list(code.co_positions())


def span_at(code: CodeType, instruction: int) -> Span | None:
    position = _positions(code)[instruction // 2]
    return None if None in position else span_of(code.co_filename, *position)


def places() -> Iterator[Span | None]:
    """The expressions that the user's functions are evaluating, innermost first."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_globals.get("__name__") != f"{__package__}.trace":
        if is_users(frame.f_code, frame.f_globals):
            yield span_at(frame.f_code, frame.f_lasti)
        frame = frame.f_back


def here() -> Span | None:
    return next(places(), None)


def raised_at(error: BaseException) -> Span | None:
    """The innermost place in the user's code that an exception passed through."""
    span, trace = None, error.__traceback__
    while trace:
        if is_users(trace.tb_frame.f_code, trace.tb_frame.f_globals):
            span = span_at(trace.tb_frame.f_code, trace.tb_lasti)
        trace = trace.tb_next
    return span


def start_of(function: Any) -> Span | None:
    """The line on which one of the user's functions is defined."""
    function = unwrap(getattr(function, "__func__", getattr(function, "func", function)))
    code = getattr(function, "__code__", None)
    if not code or not is_users(code, function.__globals__):
        return None
    for number, line in enumerate(source_lines(code.co_filename)[code.co_firstlineno - 1 :], code.co_firstlineno):
        if not line.lstrip().startswith("@"):
            return Span(
                number, len(line) - len(line.lstrip()) + 1, number, len(line.rstrip()) + 1, path=code.co_filename
            )
    return None
