import os
import random
import subprocess
import sys

import pytest
import sympy as sp
from sympy import HadamardPower, HadamardProduct, Identity, MatrixSymbol, OneMatrix, Trace, det, exp, log

import derive
from derive.checking.targets import built_in
from derive.readers.proof import read_proof
from derive.readers.symbolic import to_sympy
from derive.readers.symbolic.printing import sympy_text
from derive.readers.symbolic.reading import Reader
from derive.sym import (
    Binary,
    PosDef,
    Simplex,
    Symmetric,
    Unit,
    broadcast,
    check,
    claim,
    claim_shape,
    define,
    dims,
    entrywise,
    function,
    grad,
    gradient,
    hessian,
    jacobian,
    largest,
    logsumexp,
    mean,
    norm,
    relu,
    sigmoid,
    softmax,
    stop_gradient,
    total,
    unfold,
    var,
    vjp,
)  # fmt: skip
from derive.terms import InputError, build, squeezed, subterms
from derive.verdicts import Judge

n, p = dims("n p")
m = sp.Symbol("m")  # a dim only because it stands in a shape
t, i = sp.symbols("t i")
eps = sp.Symbol("eps", positive=True)
X, A = MatrixSymbol("X", n, n), MatrixSymbol("A", n, n)
W, B = MatrixSymbol("W", n, p), MatrixSymbol("B", p, m)
x, y, v = MatrixSymbol("x", n, 1), MatrixSymbol("y", n, 1), MatrixSymbol("v", p, 1)
S, K, q = Symmetric("S", n, n), PosDef("K", n, n), Simplex("q", n, 1, axis=0)
labels, chance = Binary("labels", n, 1), Unit("chance")
f, g = sp.Function("f"), function("g")
z = define("z", W * v + y)
s = define("s", softmax(x, axis=0))
one = OneMatrix(n, 1)

TRUE = {
    "sum of traces": (grad(Trace(X) + Trace(A * X) + 1, X), Identity(n) + A.T),
    "log-determinant": (grad(log(det(X)), X), X.I.T),
    "inverse": (grad(x.T * X.I * y, X), -X.I.T * x * y.T * X.I.T),
    "power": (grad(Trace(X**3), X), 3 * (X**2).T),
    "entry of a product": (grad((x.T * A * x)[0, 0], x), (A + A.T) * x),
    "series": (grad(sp.Sum(x[i, 0] ** 3 + 1, (i, 0, n - 1)), x), 3 * HadamardPower(x, 2)),
    "idle index": (sp.Sum(x[i, 0], (i, 0, n - 1), (t, 1, p)), p * total(x)),
    "quotient": (grad(y.T * x / Trace(x.T * x), x), y / Trace(x.T * x) - 2 * x * Trace(y.T * x) / Trace(x.T * x) ** 2),
    "unevaluated derivative": (sp.Derivative(Trace(A * X), X, evaluate=False), A.T),
    "defined name": (grad(total(g(z)), z), g.prime(z)),
    "SymPy's function": (grad(total(x.applyfunc(f)), x), x.applyfunc(lambda t: f(t).diff(t))),
    "chain rule": (grad(total(x.applyfunc(lambda t: f(t**2))), x), x.applyfunc(sp.Lambda(t, f(t**2).diff(t)))),
    "second derivative": (hessian(total(g(x)), x), sp.DiagMatrix(g.prime.prime(x))),
    "sigmoid": (sigmoid.prime(x), HadamardProduct(sigmoid(x), one - sigmoid(x))),
    "one by one": (grad(g(x.T * y), x), y * g.prime(x.T * y)),
    "step": (vjp(relu(x), x, y), HadamardProduct(y, x.applyfunc(sp.Heaviside))),
    "cases": (x.applyfunc(lambda t: sp.Piecewise((t, t > 0), (0, True))), x.applyfunc(lambda t: sp.Max(t, 0))),
    "constant formula": (x.applyfunc(lambda t: sp.S(2)), 2 * one),
    "softmax": (jacobian(s, x), sp.DiagMatrix(s) - s * s.T),
    "simplex": (grad(logsumexp(x) - Trace(q.T * x) * total(q), x), s - q),
    "symmetric": (grad(x.T * S * x, x), 2 * S * x),
    "definite": (grad(log(det(K)), K), K.I),
    "binary": (HadamardProduct(labels, labels) * chance, labels * sp.Abs(chance)),
    "kronecker": (grad(Trace(sp.KroneckerProduct(A, X)), X), Trace(A) * Identity(n)),
    "blocks": (grad(norm(sp.BlockMatrix([[x], [2 * v]])) ** 2, v), 8 * v),
    "slice": (sp.MatrixSlice(define("xv", sp.BlockMatrix([[x], [v]])), (n, n + p), (0, 1)), v),
    "diagonal": (grad(Trace(A * sp.DiagMatrix(x)), x), sp.DiagonalOf(A)),
    "bias": (grad(mean(W * B + broadcast(x, (n, m))), x), one / n),
    "plain dim": (total(B, axis=1) / m, mean(B, axis=1)),
    "entrywise": (entrywise(lambda w, c: w * c, W, x), sp.DiagMatrix(x) * W),
    "positive symbol": (grad(sp.sqrt(var(x) + eps), eps), 1 / (2 * sp.sqrt(var(x) + eps))),
    "stopped": (grad(x.T * stop_gradient(x), x), x),
    "decimal": (grad(0.1 * total(x), x), one / 10),
    "explicit": (sp.ImmutableMatrix([[1, t]]) * MatrixSymbol("u", 2, 1), MatrixSymbol("u", 2, 1).T * sp.Matrix([1, t])),
}


@pytest.mark.parametrize("name", TRUE)
def test_a_true_claim_is_proved_and_its_double_refuted(name):
    left, right = TRUE[name]
    report = check(claim("true", left, right), claim("double", left, 2 * right))
    assert [result.verdict for result in report.claims] == ["proved", "refuted"], str(report)


@pytest.mark.parametrize(
    "value", [W + W.T, W * W, W + x, HadamardProduct(x, v.T), det(W), softmax(x), grad(x, x), grad(total(x), 2 * x)]
)
def test_shapes_that_sympy_lets_pass_are_faults(value):
    assert check(claim("bad", value, value)).claims[0].verdict == "ill-shaped"


def test_shape_claims_and_chains():
    report = check(claim_shape("a", W.T, (p, n)), claim_shape("b", W.T, (n, p)), claim("c", 2 * z, z + z, z))
    assert [(c.verdict, c.failed_step) for c in report.claims[::2]] == [("proved", None), ("refuted", 2)]
    assert report.claims[1].verdict == "ill-shaped"


@pytest.mark.parametrize(
    ("value", "said"),
    [
        (exp(X), "applyfunc"),
        (x.applyfunc(sp.gamma), "gamma"),
        (sp.Sum(x[t, 0], (t, 0, i), (i, 0, n - 1)), "limits"),
        (sp.Symbol("c", negative=True), "assumptions"),
    ],
)
def test_what_cannot_be_read_costs_no_other_claim(value, said):
    report = check(claim("odd", value, value), claim("fine", x, x))
    [error] = report.files[0].errors
    assert said in f"{error.message} {error.help}"
    assert [c.name for c in report.claims] == ["fine"]


def test_text_is_never_given_to_sympy():
    with pytest.raises(sp.SympifyError):
        claim("text", x, "x")


def test_a_plain_symbol_is_a_dim_even_if_its_shape_comes_in_a_later_claim():
    assert check(claim("first", sp.Abs(m), m), claim("later", total(B) / (m * p), mean(B))).ok


def test_symbols_of_one_name_stay_apart():
    assert check(claim("twins", define("w", x), define("w", y))).claims[0].verdict == "refuted"


def test_sympys_own_diff_does_not_call_a_definition_constant():
    with pytest.raises(TypeError, match="grad"):
        define("J", total(x)).diff(x)


@pytest.mark.parametrize(
    ("of", "wrt"),
    [
        (total(g(z)), W),
        (log(det(X)) + Trace(A * X), X),
        (norm(W * v - y) ** 2, v),
        (-Trace(q.T * s.applyfunc(log)), x),
        (total(relu(W * B + broadcast(x, (n, m)))), x),
        (total(logsumexp(W, axis=1)), W),
        (total(var(W, axis=0)), W),
        (largest(x), x),
        (sp.sqrt(total(HadamardPower(x, 2)) + eps), eps),
    ],
)
def test_a_gradient_is_a_sympy_expression_that_is_proved_in_turn(of, wrt):
    found = gradient(of, wrt)
    assert (found.shape == wrt.shape) if wrt.is_Matrix else not found.is_Matrix
    assert check(claim("found", grad(of, wrt), found)).claims[0].verdict == "proved"


def test_gradients_are_in_textbook_form():
    assert gradient(Trace(A * X), X) == A.T
    assert gradient(total(g(z)), W) == g.prime(z) * v.T


def test_an_unfolded_expression_evaluates_in_plain_sympy():
    M, u = MatrixSymbol("M", 2, 2), MatrixSymbol("u", 2, 1)
    plain = unfold(softmax(define("h", M * u), axis=0) * total(M)).as_explicit()
    at = {M: sp.ImmutableMatrix([[1, 2], [0, 1]]), u: sp.ImmutableMatrix([log(3), 0])}
    assert plain.rewrite(sp.Sum).doit().subs(at) == sp.ImmutableMatrix([3, 1])


def test_a_builtin_can_be_spelt_out():
    assert sp.simplify(sigmoid.prime(t).rewrite(exp) - exp(t) / (1 + exp(t)) ** 2) == 0


def test_a_deep_network_needs_no_recursion():
    h = x
    for layer in range(1500):
        h = define(f"h{layer}", A * h)
    assert check(claim_shape("deep", grad(total(h), A), (n, n))).ok


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x @ W", W.T * x),
        ("W * x[:, None]", HadamardProduct(W, x * OneMatrix(1, p))),
        ("W + v", W + one * v.T),
        ("outer(x, v) / sum(x)", x * v.T / total(x)),
        ("mean(W, axis=0)", W.T * one / n),
        ("concat([x, v])[n:]", v),
        ("clip(x, 0, 1)", x.applyfunc(lambda t: sp.Min(sp.Max(t, 0), 1))),
    ],
)
def test_vectors_become_columns(text, expected):
    term = read_proof(f"x: Real(n)\nv: Real(p)\nW: Real(n, p)\nr = {text}").values["r"].args[0]
    assert check(claim("same", to_sympy(term), expected)).claims[0].verdict == "proved"


LEAVES = {"X": X, "W": W, "x": x, "v": v, "eps": eps}
FORMS = [
    *[f"({{}}) {operator} ({{}})" for operator in ("+", "-", "*", "@", "@", ">")],
    *["({}).T", "-({})", "({}) / 3", "({}) / exp({})", "({})**2", "exp({})**({})", "tanh({})", "g.prime({})"],
    *["abs({})", "sigmoid.prime({})", "var({}, axis=0)", "where(({}) > 0, {}, 2)"],
    *["sum({})", "mean({}, axis=0)", "sum({}, axis=-1, keepdims=True)", "max({}, axis=-1)", "softmax({}, axis=0)"],
    *["trace({})", "diag({})", "outer({}, {})", "({})[None]", "({})[0]", "concat([{}, {}])", "maximum({}, {})", "1"],
]


def random_text(rng, depth):
    form = rng.choice(FORMS if depth else [*LEAVES, "x[:, 0]", "v[:, 0]"])
    return form.format(*[random_text(rng, rng.randrange(depth)) for _ in range(form.count("{}"))])


def test_random_terms_keep_their_value_through_sympy_and_its_text():
    head = "X: Real(n, n)\nW: Real(n, p)\nx: Real(n, 1)\nv: Real(p, 1)\neps: Positive\ng: Function\n"
    rng, checked, scope = random.Random(0), 0, {**vars(sp), **vars(derive.sym), **LEAVES, "n": n, "p": p, "g": g}
    for _ in range(int(os.environ.get("DERIVE_FUZZ", 120))):
        text = random_text(rng, 3)
        problem = read_proof(f"{head}r = {text}")
        reader, term = Reader(problem, {}), problem.values["r"].args[0]
        if term.fault or any(part.rank > 2 for part in subterms(term)):
            continue
        reader.terms = {symbol: problem.values[reader.names.identifier(symbol)] for symbol in LEAVES.values()}
        reader.names.originals = {value: symbol for symbol, value in reader.terms.items()}
        for copy in reader.read(to_sympy(term, reader.names), sp.S(eval(sympy_text(term, reader.names), scope))):
            assert squeezed(copy.shape) == squeezed(term.shape), text
            assert Judge().decide(term, build("reshape", copy, shape=term.shape)).verdict != "refuted", text
        checked += 1
    assert checked > 40


def test_three_axes_have_no_sympy_form():
    with pytest.raises(InputError, match="two axes"):
        to_sympy(read_proof("T: Real(a, b, c)").values["T"])


def changed_backprop(tmp_path, old, new):
    source = built_in()["backprop"].read_text(encoding="utf-8")
    path = tmp_path / "copy.py"
    path.write_text(source.replace(old, new, 1), encoding="utf-8")
    return path, source[: source.index(old)].count("\n") + 1


@pytest.mark.parametrize(
    ("old", "new", "name", "verdict"),
    [
        ("dz * a_prev.T", "dz * a_prev", "dW", "ill-shaped"),
        ("W.T * dz", "W * dz", "da_prev", "ill-shaped"),
        ("s - y)", "y - s)", "dz for the sigmoid", "refuted"),
        ("HadamardProduct(da, z.applyfunc(g.prime))", "HadamardProduct(da, a.applyfunc(g.prime))", "dz", "refuted"),
    ],
)
def test_a_slip_in_a_module_is_named_placed_and_fixed_in_python(tmp_path, old, new, name, verdict):
    path, line = changed_backprop(tmp_path, old, new)
    [wrong] = [c for c in derive.check(path).claims if c.verdict != "proved"]
    assert (wrong.name, wrong.verdict, wrong.line) == (name, verdict, line)
    assert derive.check(changed_backprop(tmp_path, old, wrong.fix + ")" * (old == "s - y)"))[0]).ok


def test_the_command_exits_1_on_a_slip(tmp_path):
    path, line = changed_backprop(tmp_path, "dz * a_prev.T", "dz * a_prev")
    run = subprocess.run([sys.executable, "-m", "derive", "check", path], capture_output=True, encoding="utf-8")
    assert (run.returncode, run.stderr) == (1, "")
    assert f"copy.py:{line}:" in run.stdout


@pytest.mark.parametrize(
    ("last", "status"), [("1 / 0", 2), ("exit(0)", 2), ("1 - x", 2), ("x * x", 1), ("claim(x, x, x)", 2)]
)
def test_a_module_that_fails_keeps_its_earlier_claims(tmp_path, last, status):
    path = tmp_path / "module.py"
    path.write_text(f"from derive.sym import *\nx = Real('x', 3, 1)\nclaim('first', x, x)\n{last}\n")
    report = derive.check(path)
    assert (report.status, report.claims[0].verdict) == (status, "proved")
    assert "module.py:4:" in str(report)
