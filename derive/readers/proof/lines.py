"""From text to logical lines. Each is parsed on its own, so that one bad line costs no other."""

import ast
import re
import unicodedata
import warnings
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from ...terms import InputError, Span
from . import habits, limits

_OPENS = r"(?:(?<![\w)\]'])|(?<=, r))"  # anywhere else, a ' is meant as a prime
_STRING = "|".join(
    [
        r'"{3}(?s:.*?)"{3}',
        _OPENS + r"'{3}(?s:.*?)'{3}",
        r'"(?:[^"\\\n]|\\.)*+"?',
        _OPENS + r"'(?:[^'\\\n]|\\.)*+'?",
        "“[^“”\n]*+”",
    ]
)
_TOKEN = re.compile(rf"(?P<plain>[ !$-&(-\[\]-~]+)|(?P<string>{_STRING})|(?P<comment>[#＃].*)|\\\n|\n|.")
# While a bracket is open, only these can tell that it was never closed. After `(` or `,`, `name =` is a keyword.
_NEW_STATEMENT = re.compile(r"[ \t]*(?:(?:assert|def|return)\b|\w+ *: *[A-Z][a-z]\w+\(|(?P<keyword>\w+ *=[^=]))")
_HEADER = re.compile(r"(?:def|for|if|elif|else|while|with|class|try)\b")


class Line:
    """A logical line, with comments removed and pasted symbols respelt, each character keeping its column."""

    def __init__(self, code: str, number: int, comment: str = "") -> None:
        self.code = code.strip(" \n")
        self.indent = len(code) - len(code.lstrip(" "))
        self.number, self.comment = number, comment
        self.rows = self.code.split("\n")
        self.block: list[Line] = []  # the lines indented under a `def`

    def place(self, row: int, start: int, end_row: int, end: int) -> Span:
        """The span from one offset in one of `rows`, which count from 1, to another."""
        before, indent = self.number - 1, self.indent
        start, end = start + indent if row == 1 else start, end + indent if end_row == 1 else end
        return Span(before + row, start + 1, before + end_row, end + 1)

    @property
    def first_row(self) -> Span:
        return self.place(1, 0, 1, len(self.rows[0]))

    def span(self, node: Any) -> Span:
        return self.place(node.lineno, node.col_offset, node.end_lineno, node.end_col_offset)

    def text(self, node: Any) -> str:
        if node.lineno == node.end_lineno:
            return str(self.rows[node.lineno - 1][node.col_offset : node.end_col_offset])
        first, *middle, last = self.rows[node.lineno - 1 : node.end_lineno]
        return " ".join(row.strip() for row in (first[node.col_offset :], *middle, last[: node.end_col_offset]))

    def error(self, node: ast.AST, code: str, message: str, help: str | None = None) -> InputError:
        return InputError(code, message, self.span(node), help)

    def parse(self) -> list[ast.stmt]:
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(self.code + " pass" * self.code.endswith(":"))
        except SyntaxError as error:
            raise self._explained(error) from None
        except ValueError:
            raise InputError("syntax", "this line holds characters that are not text", self.first_row) from None
        except (RecursionError, MemoryError):
            raise limits.too_deep(self.first_row) from None
        if self.code.startswith(("lambda:", "lambda :")):  # a declaration, though Python sees a function in it
            raise self._explained(SyntaxError(""))
        if not self.code.isascii():
            self._count_in_characters(tree)
        if len(self.code) > limits.NESTING:  # no shorter line can be too deep
            limits.require_shallow(tree, self.first_row)
        return tree.body

    def _explained(self, error: SyntaxError) -> InputError:
        row = min(error.lineno or 1, len(self.rows))
        start = max(min(error.offset or 1, len(self.rows[row - 1])) - 1, 0)
        span = self.place(row, start, row, start + 1)
        if "too many nested" in error.msg:
            return limits.too_deep(span)
        if "integer string conversion" in error.msg:
            return limits.too_long(self.first_row)
        bare = re.sub(_STRING, lambda string: re.sub(".", '"', string[0]), self.code)
        if "never closed" not in error.msg and (found := habits.in_syntax(bare)):
            (start, end), message, help = found
            row, margin = bare.count("\n", 0, start) + 1, bare.rfind("\n", 0, start) + 1
            return InputError("syntax", message, self.place(row, start - margin, row, end - margin), help)
        return InputError("syntax", *habits.plainer(error.msg, span))

    def _count_in_characters(self, tree: ast.AST) -> None:
        """Python counts columns in bytes, and folds `ℓ` into `l`. Undo both."""
        widths = (accumulate((len(c.encode()) for c in row + " pass"), initial=0) for row in self.rows)
        columns = [{offset: column for column, offset in enumerate(offsets)} for offsets in widths]
        node: Any
        for node in ast.walk(tree):
            if hasattr(node, "lineno"):
                node.col_offset = columns[node.lineno - 1].get(node.col_offset, 0)
                node.end_col_offset = columns[node.end_lineno - 1].get(node.end_col_offset, 0)
            if field := _NAME_FIELDS.get(type(node)):
                written = re.match(r"(?:def +)?([^ (:=]*)", self.text(node))
                if written and getattr(node, field):
                    setattr(node, field, unicodedata.normalize("NFC", written[1]))


_NAME_FIELDS = {ast.Name: "id", ast.arg: "arg", ast.keyword: "arg", ast.FunctionDef: "name"}


def _logical_lines(text: str) -> Iterator[Line]:
    pieces: list[str] = []
    comment, last, depth, number = "", "", 0, 1
    text += "\n\n"
    for token in _TOKEN.finditer(text):
        kind, piece = token.lastgroup, token[0]
        if piece == "\n" and not (depth > 0 and _continues(text, token.end(), last)):
            code = "".join(pieces)
            if comment or code.strip():
                yield Line(code, number, comment)
            pieces, comment, depth, number = [], "", 0, number + code.count("\n") + 1
        elif kind == "comment":
            comment = piece[1:].strip()
        elif kind == "string":
            pieces.append(last := _respelt_string(piece))
        else:
            pieces.append(piece := piece if kind else habits.respelt(piece))
            depth += sum(map(piece.count, "([{")) - sum(map(piece.count, ")]}"))
            last = piece.rstrip() or last


def _continues(text: str, position: int, last: str) -> bool:
    ahead = _NEW_STATEMENT.match(text, position)
    return bool(ahead["keyword"] and last.endswith(("(", ","))) if ahead else position < len(text)


def _respelt_string(string: str) -> str:
    if string.startswith("“"):
        return '"' + string[1:-1].replace('"', "'") + '"'
    return string


def split(text: str) -> list[Line]:
    """The lines at the top level, those that hold only a comment included, each with its block."""
    lines: list[Line] = []
    header: Line | None = None
    for line in _logical_lines(text):
        if header and line.code and line.indent > header.indent:
            header.block.append(line)
            continue
        lines.append(line)
        if line.code:
            header = line if _HEADER.match(line.code) else None
    return lines
