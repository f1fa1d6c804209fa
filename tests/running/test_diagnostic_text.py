"""How diagnostics are laid out."""

import random

import pytest

import derive
from derive.report import FileResult
from derive.terms import Diagnostic, Edit, Label, Span
from derive.writers.snippets import diagnostic_lines
from derive.writers.styled import Page, cells, plain


def shown(text, page=None, **parts):
    page = page or Page()
    source = FileResult("f.proof", texts={None: text})
    return plain(diagnostic_lines("error", Diagnostic("code", "message", **parts), source, page), page.encoding)


def span_of(line, part):
    start = line.index(part) + 1
    return Span(1, start, 1, start + len(part))


def underlined(output):
    """The text above the carets."""
    lines = output.split("\n")
    row = next(number for number, line in enumerate(lines) if "^" in line)
    above = lines[row - 1]
    return "".join(c for i, c in enumerate(above) if lines[row][cells(above[:i]) :].startswith("^"))


def test_a_shape_fault_in_full(project):
    text = derive.check(project.layer("layer.proof", "misshapen")).text(quiet=True)
    assert text.startswith("""\
ill-shaped: claim "dW": cannot multiply (n, 1) by (p, 1)
 --> layer.proof:6:25
  |
2 | x: Real(p, 1)
  |         - `x` gets its p rows here
...
6 | assert grad(J, W) == dz @ x, "dW"
  |        ----------    -- ^ - (p, 1)
  |        |             |  |
  |        (n, p)        |  1 column on the left, p rows on the right
  |                      (n, 1)
  |
help: """)
    assert '\n6 | assert grad(J, W) == dz @ x.T, "dW"\n  |                            ++\n' in text
    assert text.endswith("\nlayer.proof: 1 ill-shaped")


@pytest.mark.parametrize("encoding", ["utf-8", "ascii"])
@pytest.mark.parametrize("before", ["权重 = ", "\tz =\t", "x\u0302 = ", "\x1b[31m = ", "\u202e = ", "a + " * 50_000])
def test_carets_stand_under_their_text(before, encoding):
    line = f"{before}culprit{' + b' * 1000}"
    output = shown(line, Page(80, encoding), span=span_of(line, "culprit"))
    assert underlined(output) == "culprit"
    assert all(row.isprintable() and cells(row) <= 80 for row in output.split("\n"))
    output.encode(encoding)


def test_a_notebook_cell_is_named_and_shown():
    source = FileResult("n.ipynb", texts={0: "first", 3: "a\nsecond"})
    output = plain(diagnostic_lines("error", Diagnostic("c", "m", Span(2, 1, 2, 7, cell=3)), source, Page()))
    assert "--> n.ipynb:cell 3:2:1" in output
    assert underlined(output) == "second"


def test_labels_may_lie_in_several_files():
    source = FileResult("a.py", texts={"a.py": "one", "b.py": "two"})
    labels = Label(Span(1, 1, 1, 4, path="b.py"), "there"), Label(Span(1, 1, 1, 4, path="a.py"), "here", True)
    output = plain(diagnostic_lines("error", Diagnostic("c", "m", labels=labels), source, Page()))
    assert output.index("--> a.py:1:1") < output.index("^^^ here") < output.index("::: b.py:1:1")


def test_a_long_span_shows_its_ends():
    output = shown("\n".join(f"line{n}" for n in range(1, 41)), labels=(Label(Span(2, 1, 30, 7), "all", True),))
    assert "line2\n" in output and "line30\n   | ^^^^^^ all" in output and "line15" not in output


def test_edits_mark_what_is_new():
    line = "y = f(a) + b"
    output = shown(line, edits=(Edit(span_of(line, "b"), "b.T"), Edit(span_of(line, "f(a)"), "f(z)")))
    assert output.endswith("1 | y = f(z) + b.T\n  |       ~     ++\n")


def test_a_long_fix_is_never_cut():
    fix = " + ".join(f"w{n}" for n in range(100))
    assert fix in shown("y = x", Page(60), edits=(Edit(Span(1, 5, 1, 6), fix),))


def test_any_spans_can_be_shown_and_every_label_is():
    rng = random.Random(0)

    def span():
        line = rng.randint(1, 5)
        return Span(line, rng.randint(1, 200), line + rng.choice([0, 0, 0, 1, 9]), rng.randint(1, 200))

    for _ in range(300):
        text = "\n".join("".join(rng.choices("ab \t宽\x00", k=rng.choice([0, 5, 190]))) for _ in range(4))
        labels = tuple(Label(span(), f"label{n}", n == 0) for n in range(rng.randint(1, 4)))
        output = shown(text, Page(rng.choice([20, 80, 500])), labels=labels, edits=(Edit(span(), "x\ny"),))
        assert all(label.text in output for label in labels if label.span.line <= 4)
