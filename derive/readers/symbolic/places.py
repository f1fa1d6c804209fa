"""Where in the user's Python a declaration, a definition or a claim was made."""

import ast
import linecache
import sys
from itertools import islice
from typing import NamedTuple

from ...terms import Problem, Span


class Place(NamedTuple):
    """A call, known by where it ends. The column is in bytes, as Python counts."""

    path: str
    line: int
    end_line: int
    end_column: int | None


def caller(depth: int = 1) -> Place:
    """The call of the function that asks, or of one `depth - 1` further up."""
    frame = sys._getframe(depth + 1)
    _, end_line, _, end_column = next(islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
    return Place(frame.f_code.co_filename, frame.f_lineno, end_line or frame.f_lineno, end_column)


class Sources:
    """Turns places into spans, and gives the problem each text that they point into."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.files: dict[str, tuple[list[str], dict[tuple[int | None, int | None], ast.Call]]] = {}

    def spans(self, place: Place) -> tuple[Span, ...]:
        """The span of the call, then of each positional argument; just the line if the source is not to be had."""
        other = None if place.path == self.problem.path else place.path
        if place.path not in self.files:
            text = self.problem.texts.setdefault(other, "".join(linecache.getlines(place.path)))
            self.files[place.path] = text.split("\n"), _calls(text)
        rows, calls = self.files[place.path]

        def span(node: ast.expr) -> Span:
            ends = (node.lineno, node.col_offset), (node.end_lineno or node.lineno, node.end_col_offset)
            start, end = (len(rows[line - 1].encode()[:offset].decode()) + 1 for line, offset in ends)
            return Span(node.lineno, start, ends[1][0], end, path=other)

        if call := calls.get((place.end_line, place.end_column)):
            return tuple(map(span, [call, *call.args]))
        return (Span(place.line, 1, place.line, 1, path=other),)


def _calls(text: str) -> dict[tuple[int | None, int | None], ast.Call]:
    try:
        nodes = ast.walk(ast.parse(text))
    except SyntaxError:  # a notebook's cell, with magics in it
        return {}
    return {(node.end_lineno, node.end_col_offset): node for node in nodes if isinstance(node, ast.Call)}
