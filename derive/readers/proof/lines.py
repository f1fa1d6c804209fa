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

_STRING = r"""(?s:\"\"\".*?\"\"\"|'''.*?''')|"(?:[^"\\\n]|\\.)*+"|(?<![\w)\]'])'(?:[^'\\\n]|\\.)*+'|“[^“”\n]*+”"""
_TOKEN = re.compile(rf"(?P<string>{_STRING})|(?P<comment>[#＃].*)|\\\n|\n|[^\x20-\x7e]|[][(){{}}]")
# While a bracket is open, only these can tell that it was never closed. After `(` or `,`, `name =` is a keyword.
_NEW_STATEMENT = re.compile(r"[ \t]*(?:(?:assert|def|return)\b|\w+ *: *[A-Z][a-z]\w+\(|(?P<keyword>\w+ *=[^=]))")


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
        start += self.indent if row == 1 else 0
        end += self.indent if end_row == 1 else 0
        return Span(self.number + row - 1, start + 1, self.number + end_row - 1, end + 1)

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
        whole = self.place(1, 0, 1, len(self.rows[0]))
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(self.code + " pass" * self.code.endswith(":"))
        except SyntaxError as error:
            raise self._explained(error) from None
        except ValueError:
            raise InputError("syntax", "this line holds characters that are not text", whole) from None
        except (RecursionError, MemoryError):
            raise limits.too_deep(whole) from None
        if not self.code.isascii():
            self._count_in_characters(tree)
        if len(self.code) > limits.NESTING:
            limits.require_shallow(tree, whole)
        return tree.body

    def _explained(self, error: SyntaxError) -> InputError:
        row = min(error.lineno or 1, len(self.rows))
        start = max(min(error.offset or 1, len(self.rows[row - 1])) - 1, 0)
        span = self.place(row, start, row, start + 1)
        if "too many nested" in error.msg:
            return limits.too_deep(span)
        bare = re.sub(_STRING, lambda string: re.sub(".", '"', string[0]), self.code)
        if found := habits.in_syntax(bare):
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
    comment, last, depth, position, number = "", "", 0, 0, 1
    text += "\n\n"
    for token in _TOKEN.finditer(text):
        between, piece = text[position : token.start()], token[0]
        position = token.end()
        if token.lastgroup == "comment":
            comment, piece = piece[1:].strip(), ""
        elif token.lastgroup == "string":
            piece = _respelt_string(piece)
        else:
            piece = habits.respelt(piece)
            depth += (piece in "([{") - (piece in ")]}")
        pieces += between, piece
        last = (between + piece).rstrip()[-1:] or last
        if piece != "\n":
            continue
        if depth > 0 and position < len(text):
            ahead = _NEW_STATEMENT.match(text, position)
            if not ahead or (ahead["keyword"] and last in "(,"):
                continue
        code = "".join(pieces)
        if comment or not code.isspace():
            yield Line(code, number, comment)
        pieces, comment, depth, number = [], "", 0, number + code.count("\n")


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
            header = line if re.match(r"(?:def|for|if|elif|else|while|with|class|try)\b", line.code) else None
    return lines
