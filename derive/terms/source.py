"""Places in the user's text, and what is said about them. A diagnostic is data until a writer renders it."""

from typing import NamedTuple


class Span(NamedTuple):
    """Lines and columns count from 1, in characters; `end_column` is one past the last character."""

    line: int
    column: int
    end_line: int
    end_column: int
    cell: int | None = None  # in a notebook, lines count within the cell
    path: str | None = None  # set when the place is in another file than the one being checked


class Label(NamedTuple):
    """An underlined place. The primary one is where the fault is; the others give context."""

    span: Span
    text: str = ""
    primary: bool = False


class Edit(NamedTuple):
    """A change that a program can apply: put `text` in place of `span`."""

    span: Span
    text: str


class Diagnostic(NamedTuple):
    code: str
    message: str
    span: Span | None = None
    labels: tuple[Label, ...] = ()
    help: str | None = None
    edits: tuple[Edit, ...] = ()
    notes: tuple[str, ...] = ()


class InputError(Exception):
    """Input that cannot be read, with the place and the cause."""

    def __init__(self, code: str, message: str, span: Span | None = None, help: str | None = None) -> None:
        super().__init__(message)
        self.diagnostic = Diagnostic(code, message, span, help=help)
