"""A diagnostic as lines of text: the headline, the source with its labels, the proposed edit, and the notes."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from ..report import FileResult
from ..terms import Diagnostic, Edit, Label, Problem, Span
from .styled import COLOURS, Line, Page, cells, printable

FRAME, HELP, ADDED = "bold blue", "bold cyan", "bold green"
_WIDEST_SOURCE = 160  # columns, where no terminal sets a width


class Mark(NamedTuple):
    """An underline on one line, from `start` up to `end`, counted from 0."""

    start: int
    end: int
    symbol: str
    style: str
    text: str = ""


def _place(path: str, span: Span | None) -> str:
    if span is None:
        return path
    return f"{span.path or path}{'' if span.cell is None else f':cell {span.cell}'}:{span.line}:{span.column}"


def diagnostic_lines(
    level: str, diagnostic: Diagnostic, source: Problem | FileResult | None, page: Page
) -> Iterator[Line]:
    yield from page.hanging([(level, COLOURS[level]), (": ", "bold")], printable(diagnostic.message), "bold")
    labels = list(diagnostic.labels)
    if diagnostic.span and not any(label.primary for label in labels):
        labels.append(Label(diagnostic.span, primary=True))
    labels.sort(key=lambda label: not label.primary)
    last_line = max((item.span.end_line for items in (labels, diagnostic.edits) for item in items), default=1)
    frame = _Frame(page, len(str(last_line)), source.texts if source else {})
    if source and not labels and source.path not in diagnostic.message:
        yield frame.arrow("-->", source.path)
    for number, key in enumerate(dict.fromkeys(_text_key(label.span) for label in labels)):
        together = [label for label in labels if _text_key(label.span) == key]
        span = together[0].span if number else diagnostic.span or together[0].span
        yield frame.arrow(":::" if number else "-->", _place(source.path if source else "", span))
        yield from frame.labelled(together, COLOURS[level])
    if diagnostic.help:
        yield from page.hanging([("help", HELP), (": ", "")], diagnostic.help)
    for key in dict.fromkeys(_text_key(edit.span) for edit in diagnostic.edits):
        edits = sorted((edit for edit in diagnostic.edits if _text_key(edit.span) == key), key=lambda e: e.span[:2])
        if source and labels and key != _text_key(labels[0].span):
            yield frame.arrow(":::", _place(source.path, edits[0].span))
        yield from frame.edited(edits)
    for note in diagnostic.notes:
        yield from page.hanging([(" " * frame.digits + " = ", FRAME), ("note", "bold"), (": ", "")], note)


def _text_key(span: Span) -> str | int | None:
    return span.path or span.cell


@lru_cache(maxsize=8)
def _split(text: str) -> list[str]:
    return re.split(r"\r\n?|\n", text)


class _Frame(NamedTuple):
    """Source lines behind a gutter of line numbers."""

    page: Page
    digits: int
    texts: Mapping[str | int | None, str]

    def gutter(self, number: int | str = "") -> tuple[str, str]:
        return f"{number:>{self.digits}} | ", FRAME

    def arrow(self, symbol: str, where: str) -> Line:
        return [(f"{'':{self.digits}}{symbol} ", FRAME), (where, "")]

    def source(self, span: Span) -> list[str]:
        """The lines of the text that holds the span; none if that text is not at hand."""
        lines = _split(self.texts[key]) if (key := _text_key(span)) in self.texts else []
        return lines if 1 <= span.line <= len(lines) else []

    def labelled(self, labels: list[Label], colour: str) -> Iterator[Line]:
        marked: dict[int, tuple[str, list[Mark]]] = {}
        for span, text, primary in labels:
            lines = self.source(span)
            last = min(span.end_line, len(lines))
            for number in range(span.line, last + 1):
                if number < span.line + 3 or number == last:
                    line = lines[number - 1]
                    start = span.column - 1 if number == span.line else len(line) - len(line.lstrip())
                    end = span.end_column - 1 if number == span.end_line else len(line.rstrip())
                    mark = Mark(start, end, *(("^", colour) if primary else ("-", FRAME)), text * (number == last))
                    marked.setdefault(number, (line, []))[1].append(mark)
        if marked:
            yield from self.excerpt(marked)
            yield [self.gutter()]

    def edited(self, edits: list[Edit]) -> Iterator[Line]:
        """The lines as they read once edited, with what is new underlined."""
        first = edits[0].span.line
        old = self.source(edits[0].span)[first - 1 : edits[-1].span.end_line]
        if len(old) <= edits[-1].span.end_line - first:
            return
        text, starts = "\n".join(old), [0, *accumulate(len(line) + 1 for line in old)]
        pieces, position = [], 0
        for span, replacement in edits:
            start = starts[span.line - first] + span.column - 1
            end = starts[span.end_line - first] + span.end_column - 1
            pieces += [(text[position:start], ""), *_differences(text[start:end], replacement)]
            position = end
        marked: dict[int, tuple[str, list[Mark]]] = {}
        lines = ("".join(piece for piece, _ in pieces) + text[position:]).split("\n")
        row = column = 0
        for piece, symbol in pieces:
            for index, part in enumerate(piece.split("\n")):
                row, column = (row + 1, 0) if index else (row, column)
                if symbol:
                    marks = marked.setdefault(first + row, (lines[row], []))[1]
                    marks.append(Mark(column, column + len(part), symbol, ADDED))
                column += len(part)
        yield from self.excerpt(marked, whole=True)

    def excerpt(self, marked: dict[int, tuple[str, list[Mark]]], whole: bool = False) -> Iterator[Line]:
        """`whole`: a line is to be copied, so nothing that is marked on it may be cut."""
        yield [self.gutter()]
        room = max(min(self.page.width, _WIDEST_SOURCE) - self.digits - 3, 30)
        for index, number in enumerate(numbers := sorted(marked)):
            if index and number > numbers[index - 1] + 1:
                yield [("...", FRAME)]
            text, marks = _fitted(*marked[number], room, self.page.encoding, whole)
            yield [self.gutter(number), (text, "")]
            if not whole or cells(text) + self.digits + 3 <= self.page.width:  # marks under a wrapped line mislead
                yield from ([self.gutter(), *row] for row in _underlines(marks, room))


def _differences(old: str, new: str) -> list[tuple[str, str]]:
    """The pieces of `new`, each with `+` if it is inserted, `~` if it replaces something, or a blank if it stays."""
    before, after = (re.findall(r"\w+|\s+|.", text) for text in (old, new))
    if len(before) * len(after) > 10**5 or (matcher := SequenceMatcher(None, before, after, False)).ratio() < 0.3:
        return [(new, "~" if old else "+")]
    changes = matcher.get_opcodes()
    tags = [tag for tag, *_ in changes if tag != "equal"]
    if len(tags) > 3 or "delete" in tags:  # a rewrite, whose likeness to the old text is chance
        return [(new, "~")]
    return [("".join(after[j:k]), {"insert": "+", "replace": "~"}.get(tag, " ")) for tag, _, _, j, k in changes]


def _fitted(line: str, marks: list[Mark], room: int, encoding: str, whole: bool) -> tuple[str, list[Mark]]:
    """The line as it is printed, cut as little as lets it fit, and the marks in columns."""
    marks = [m._replace(start=min(m.start, len(line)), end=min(max(m.end, m.start), len(line))) for m in marks]
    for stretches in _cuts(sorted({end for mark in marks for end in mark[:2]}), room, whole):
        text, columns, shown, width = "", {}, 0, 0
        for start, end in stretches:
            if start > shown + 3:
                text, width, shown = text + "...", width + 3, start
            for index in range(shown, len(line) if end + 3 >= len(line) else end):
                glyph = "    " if line[index] == "\t" else printable(line[index], encoding)
                columns[index] = width
                text, width, shown = text + glyph, width + cells(glyph), index + 1
        columns[shown] = width
        text += "..." * (shown < len(line))
        if cells(text) <= room:
            break
    return text, [m._replace(start=columns[m.start], end=columns[m.end]) for m in marks]


def _cuts(ends: list[int], room: int, whole: bool) -> Iterator[list[tuple[int, int]]]:
    """What to keep of a line whose marks have these ends, best first: lose its tail, then its head, then its middle."""
    first, last = ends[0], ends[-1]
    reaches = [*range(room, 4, -4), 4]
    if last <= room:
        yield from ([(0, last + reach)] for reach in [*reaches, 0])
    if last - first <= room:
        yield from ([(first - reach, last + reach)] for reach in reaches)
    if whole:
        yield [(first - room, last + room)]
    else:
        yield from ([(end - reach, end + reach) for end in ends] for reach in reaches)


def _underlines(marks: list[Mark], room: int) -> Iterator[Line]:
    """The row of underlines, then each text: beside the last underline, or hanging from its own."""
    row = [(" ", "")] * max(max(mark.end, mark.start + 1) for mark in marks)
    for start, end, symbol, style, _ in sorted(marks, key=lambda mark: mark.start - mark.end):  # narrow ones on top
        if symbol != " ":
            row[start : max(end, start + 1)] = [(symbol, style)] * max(end - start, 1)
    waiting = sorted(dict.fromkeys(mark for mark in marks if mark.text), key=lambda mark: mark.start)
    if waiting and waiting[-1].end + 1 >= len(row) and len(row) + cells(waiting[-1].text) < room:
        row.append((f" {waiting[-1].text}", waiting.pop().style))
    if any(symbol != " " for symbol, _ in row):
        yield row
    if waiting:
        yield _spread((mark.start, "|", mark.style) for mark in waiting)
    while waiting:
        items, free_to = [], sys.maxsize
        for mark in waiting[::-1]:
            if mark.start + cells(mark.text) + 1 < free_to:
                items.append((mark.start, mark.text, mark.style))
                waiting.remove(mark)
            elif mark.start < free_to:
                items.append((mark.start, "|", mark.style))
            free_to = mark.start
        yield _spread(items[::-1])


def _spread(items: Iterable[tuple[int, str, str]]) -> Line:
    """Each text at its column, unless the one before it is in the way."""
    line, width = [], 0
    for column, text, style in items:
        if column >= width:
            line.append((" " * (column - width) + text, style))
            width = column + cells(text)
    return line
