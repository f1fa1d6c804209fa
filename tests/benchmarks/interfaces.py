"""Times every interface on an input and on one ten times as large. Not part of the test run.

    python tests/benchmarks/interfaces.py [WORD]     only the rows whose name holds WORD

Each figure is the least of three runs of a new process: CPU seconds, its workers included, and peak memory. POSIX only.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
DERIVE = [sys.executable, str(ROOT / "cli.py")]
PYTEST = [
    sys.executable,
    "-m",
    "pytest",
    "-q",
    "-p",
    "no:derive",
    "-p",
    "derive.pytest_plugin",
    "-p",
    "no:cacheprovider",
]


def layers(count, slip=""):
    """Separate layers of three kinds, with two claims each."""
    kinds = [("tanh(z)", "(1 - a**2)"), ("sigmoid(z)", "a * (1 - a)"), ("relu(z)", "(z > 0)")]
    lines = []
    for k in range(count // 2):
        forward, slope = (text.replace("(z", f"(z{k}") for text in kinds[k % 3])
        slope = slope.replace("a", f"a{k}")
        lines += [f"W{k}: Real(n, p)", f"x{k}: Real(p, m)", f"g{k}: Real(n, m)", f"z{k} = W{k} @ x{k}"]
        lines += [f"a{k} = {forward}", f"J{k} = sum(g{k} * a{k})", f"d{k} = g{k} * {slope}"]
        lines += [f"assert grad(J{k}, W{k}) == {slip}d{k} @ x{k}.T", f"assert grad(J{k}, x{k}) == {slip}W{k}.T @ d{k}"]
    return "\n".join(lines)


def network(depth, slip=""):
    """A residual network and its backward pass; the slip is in the middle layer."""
    forward, backward = ["h0: Real(m, d)", f"g{depth}: Real(m, d)"], []
    for k in range(1, depth + 1):
        forward += [f"W{k}: Real(d, d)", f"s{k} = sigmoid(h{k - 1} @ W{k})", f"h{k} = h{k - 1} + s{k}"]
        backward.insert(0, f"g{k - 1} = g{k} + {slip * (k == depth // 2)}(g{k} * s{k} * (1 - s{k})) @ W{k}.T")
    return "\n".join([*forward, f"J = sum(g{depth} * h{depth})", *backward, "assert grad(J, h0) == g0"])


def notes(sections):
    section = r"""
## Layer #
Let $W_# \in \mathbb{R}^{n \times p}$, $x_# \in \mathbb{R}^{p}$ and $y_# \in \mathbb{R}^{n}$.
$$z_# = W_# x_#$$
$$L_# = \frac{1}{2} \|z_# - y_#\|^2$$
$$\frac{\partial L_#}{\partial W_#} = (z_# - y_#) x_#^T$$
"""
    return "".join(section.replace("_#", f"_{{{k}}}").replace(" #", f" {k}") for k in range(1, sections + 1))


def code(depth):
    return f"""
import numpy as np

def forward(x, w):
    states = [x]
    for _ in range({depth}):
        states.append(np.tanh(states[-1] @ w))
    return states[-1], (states, w)

def backward(grad, cache):
    states, w = cache
    for state in reversed(states[1:]):
        grad = (grad * (1 - state**2)) @ w.T
    return grad

INPUTS = {{"x": "Real(m, d)", "w": "Real(d, d)"}}
"""


def sympy_claims(count):
    return f"""
from sympy import MatrixSymbol, Trace
from derive.sym import claim, dims, grad

n, p = dims("n p")
for k in range({count}):
    A, X = MatrixSymbol(f"A{{k}}", n, n), MatrixSymbol(f"X{{k}}", n, p)
    claim(f"claim {{k}}", grad(Trace(X.T * A * X), X), (A + A.T) * X)
"""


# name, the smaller size, the file's suffix and text, the command, and its exit status
ROWS = [
    ("check, true claims", 500, ".proof", layers, [*DERIVE, "check"], 0),
    ("check, false claims", 20, ".proof", lambda n: layers(n, "2 * "), [*DERIVE, "check"], 1),
    ("check --shapes-only, claims", 500, ".proof", layers, [*DERIVE, "check", "--shapes-only"], 0),
    ("check, true, layers", 20, ".proof", network, [*DERIVE, "check"], 0),
    ("check, false, layers", 20, ".proof", lambda n: network(n, "2 * "), [*DERIVE, "check"], 1),
    ("grad, layers", 10, ".proof", network, [*DERIVE, "grad", "--of", "J", "--format", "numpy"], 0),
    ("explain, layers", 5, ".proof", network, [*DERIVE, "explain"], 0),
    ("latex, claims", 10, ".proof", layers, [*DERIVE, "latex"], 0),
    ("report, claims", 10, ".proof", layers, [*DERIVE, "report", "-o", "out.html"], 0),
    ("document, sections", 10, ".md", notes, [*DERIVE, "check"], 0),
    ("traced code, layers", 5, ".py", code, [*DERIVE, "check"], 0),
    ("SymPy API, claims", 20, ".py", sympy_claims, [*DERIVE, "check"], 0),
    ("pytest plugin, claims", 50, ".proof", layers, PYTEST, 0),
]


def measure(command, folder, expected):
    runs = []
    for _ in range(3):
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        child = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if (code := os.waitstatus_to_exitcode(status)) != expected:
            return f"exit status {code}"
        runs.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)))
    return "{:.2f} s, {:.0f} MB".format(*min(runs))


def main(word=""):
    print("| interface | sizes | smaller | larger |\n|---|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        if word in "--help":
            print(f"| --help | | {measure([*DERIVE, '--help'], folder, 0)} | |")
        for name, size, suffix, text, command, status in (row for row in ROWS if word in row[0]):
            figures = []
            for count in (size, 10 * size):
                (path := Path(folder, f"input{suffix}")).write_text(text(count), encoding="utf-8")
                figures.append(measure([*command, path.name], folder, status))
            print(f"| {name} | {size}, {10 * size} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
