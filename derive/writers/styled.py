"""Lines of text with styles beside them, never inside them: whatever a user wrote stays text."""

import sys
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

Line = list[tuple[str, str]]  # pieces of text, each with a Rich style

COLOURS = {
    "proved": "bold green",
    "approximate": "bold green",
    "well-shaped": "bold green",
    "loose": "bold yellow",
    "unproved": "bold yellow",
    "warning": "bold yellow",
    "skipped": "dim",
    "refuted": "bold red",
    "ill-shaped": "bold red",
    "error": "bold red",
}


class Page(NamedTuple):
    """Where the text is going."""

    width: int = sys.maxsize
    encoding: str = "utf-8"

    def hanging(self, lead: Line, text: str, style: str = "") -> Iterator[Line]:
        """The text after `lead`, wrapped to the page and indented under itself."""
        indent = sum(cells(piece) for piece, _ in lead)
        room = max(self.width - indent, 30)
        for paragraph in (printable(part, self.encoding) for part in text.split("\n")):
            columns = cells(paragraph)
            for row in textwrap.wrap(paragraph, room * len(paragraph) // columns) if columns > room else [paragraph]:
                yield [*lead, (row, style)]
                lead = [(" " * indent, "")]


def printable(text: str, encoding: str = "utf-8") -> str:
    """The text on one line, with escapes for control characters and for what the encoding lacks."""
    if not text.isprintable():
        text = "".join(c if c.isprintable() or unicodedata.category(c) == "Zs" else ascii(c)[1:-1] for c in text)
    return text.encode(encoding, "backslashreplace").decode(encoding)


def cells(text: str) -> int:
    """How many columns of a terminal printable text takes."""
    if text.isascii():
        return len(text)
    visible = [c for c in text if unicodedata.category(c) not in ("Mn", "Me")]
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in visible)


def plain(lines: Iterable[Line], encoding: str = "utf-8") -> str:
    return "".join(printable("".join(text for text, _ in line), encoding).rstrip() + "\n" for line in lines)
