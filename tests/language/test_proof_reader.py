from fractions import Fraction

import pytest
from mutation import mutated, read_soundly

import derive
from derive.notation.proof import proof_text
from derive.readers.proof import limits, read_declaration, read_proof
from derive.terms import OPS, InputError, shape_text, substitute, variable
from derive.terms.shapes import same_shape
from derive.terms.term import Op

HEAD = "x: Real(n)\nA: Real(n, n)\ng: Function\n"


def read(text):
    return read_proof(HEAD + text)


def value(expression, before=""):
    problem = read(f"{before}\ny = {expression}")
    assert not problem.errors
    return problem.values["y"].args[0]


def written(problem, span):
    assert span.line == span.end_line
    return problem.texts[None].split("\n")[span.line - 1][span.column - 1 : span.end_column - 1]


def verdicts(text):
    return [claim.verdict for claim in derive.check_source(HEAD + text).claims]


def test_each_use_of_a_name_has_its_own_place():
    problem = read("权: Real(n, p + 1)\nassert (权.T @ x) == 权.T @ (A @ x), '名'")
    [claim] = problem.claims
    right = claim.sides[1]
    assert [written(problem, place) for place in claim.places] == ["权.T @ x", "权.T @ (A @ x)"]
    assert [written(problem, right.place_of(n)) for n in (0, 1)] == ["权.T", "A @ x"]
    assert written(problem, right.args[0].place_of(0)) == "权"
    assert [written(problem, place) for place in problem.values["权"].places] == ["n", "p + 1"]


def test_decimals_are_exact():
    assert value("0.1").params == {"value": Fraction(1, 10), "text": "0.1"}
    assert value("1.00000000000000000001e-400").params["value"] == Fraction(10**20 + 1, 10**420)


def test_names_that_python_would_fold_stay_apart():
    assert verdicts("ℓ = x\nl = 2 * x\ndef ﬁ(ℓ): return ℓ + l\nassert ℓ == l\nassert ﬁ(x) == 3 * x") == [
        "refuted",
        "proved",
    ]


def test_an_accent_is_the_same_however_it_is_encoded():
    assert verdicts("\u0177 = x\nassert y\u0302 == x") == ["proved"]


CLEAN = 'def f(t):\n    u = t * t\n    return u - 1\nassert f(x) == (x * x\n    - 1), "a # b"\n'


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + HEAD + CLEAN,
        (HEAD + CLEAN).replace("\n", "\r\n"),
        (HEAD + CLEAN).replace("\n", "\r"),
        (HEAD + CLEAN).replace("\n", "  # 注释 (\n"),
        (HEAD + CLEAN).replace("    u", "\tu"),
        (HEAD + CLEAN).replace(" = ", "\u00a0=\u3000"),
        (HEAD + CLEAN).replace("-", "−").replace("*", "⊙"),
        (HEAD + CLEAN).replace("(", "（").replace(")", "）").replace(":", "：").replace(",", "，"),
        (HEAD + CLEAN).replace('"a # b"', "“a # b”"),
        (HEAD + CLEAN).replace("assert f", "assert (f").replace('b"', 'b")'),
        "".join("    " + row for row in (HEAD + CLEAN).splitlines(keepends=True)),
        (HEAD + CLEAN).rstrip(),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(text):
    problem = read_proof(text)
    [claim] = problem.claims
    assert not problem.errors
    assert (claim.name, claim.span.line, claim.span.end_line) == ("a # b", 7, 8)
    assert [proof_text(claim.sides[0].expansion), proof_text(claim.sides[1])] == ["x * x - 1"] * 2


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("np.sum(A, 0)", "sum(A, axis=0)"),
        ("np.linalg.inv(A) * np.pi", "inv(A) * pi"),
        ("A.mean(dim=1, keepdim=True)", "mean(A, axis=1, keepdims=True)"),
        ("F.softmax(A, dim=-1)", "softmax(A, axis=-1)"),
        ("np.concatenate((x, x))", "concat([x, x], axis=0)"),
        ("x[:, np.newaxis]", "x[:, None]"),
        ("A.reshape(-1)", "reshape(A, (-1,))"),
        ("x.detach() / A.shape[0]", "stop_gradient(x) / n"),
        ("np.zeros(A.shape)", "zeros(n, n)"),
    ],
)
def test_habits_with_one_meaning_are_read(typed, meant):
    assert proof_text(value(typed, "import numpy as np")) == meant


@pytest.mark.parametrize(
    ("line", "place", "said"),
    [
        ("y = x^2", "^", "x**2"),
        ("y = g'(x)", "'", "g.prime(z)"),
        ("y = A' @ x", "'", "A.T"),
        ('assert sum(A, axis=0) = x, "a = b"', "=", "`==`"),
        ("lambda: Positive", "lambda", "`lam`"),
        ("y = lambda * x", "lambda", "`lam`"),
        ("\x1b[32my = x", "\x1b[32m", "colour"),
        ("y = 2x", "2x", "2 * x"),
        ("y = x²", "²", "x**2"),
        ("y = Aᵀ @ x", "Aᵀ", "A.T"),
        ("y = A · x", "·", "`@`"),
        ("y = A .* A", ".*", "MATLAB"),
        ("y = x(1 - x)", "x", "`*`"),
        ("y = x +", "+", "missing"),
        ("权 = x; y = sigmod(权)", "sigmod", "`sigmoid`"),
        ("y = np.dot(A, x)", "np.dot", "a @ b"),
        ("y = max(x, 0)", "0", "maximum"),
        ("y = norm(x, 1)", "1", "Euclidean"),
        ("y = A.var(dim=0)", "A.var(dim=0)", "torch"),
        ("y = A.transpose(0, 1)", "A.transpose(0, 1)", "torch"),
        ("y = sum(x, axes=0)", "axes=0", "axis="),
        ("y = softmax.prime(x)", "softmax.prime", "vjp"),
        ("y = (x + 1", "(", "never closed"),
        ("B = Real(n)", "Real", "colon"),
        ("B: real(n)", "real", "`Real`"),
        ("B: Real(x)", "x", "dim"),
        ("n = 3", "n", "dim"),
        ("A = 3", "A", "line 2"),
        ("assert x > 0", "x > 0", "equation"),
        ("def f(t): return t * q", "q", "not defined"),
        ("import os", "import os", "imports nothing"),
    ],
)
def test_an_error_names_the_place_and_the_cure_and_costs_no_other_claim(line, place, said):
    problem = read(f'{line}\nassert x == x, "other"')
    [error] = problem.errors
    assert (error.span.line, written(problem, error.span)) == (4, place)
    assert said in f"{error.message} {error.help}"
    assert [claim.name for claim in problem.claims] == ["other"]


@pytest.mark.parametrize(
    "bad", ["def tanh(t)\n    return t", "tanh = x^2", "x += 1", "x = 2 * x", "for i in range(2):\n    x = x + 1"]
)
def test_no_claim_is_judged_on_a_name_that_could_not_be_read(bad):
    problem = read(f"{bad}\ny = tanh(x)\nassert y == y")
    assert (len(problem.errors), problem.claims) == (1, [])
    assert [warning.code for warning in problem.warnings] == ["not-checked"]


def test_a_statement_may_run_over_lines():
    problem = read("y = sum(A,\naxis = 0) + \\\n x\nassert y == y")
    assert not problem.errors
    assert problem.claims[0].span.line == 7


def test_nothing_is_run(tmp_path):
    mark = tmp_path / "mark"
    problem = read(f"y = open({str(mark)!r}, 'w')\nz = __import__('pathlib').Path({str(mark)!r}).touch()")
    assert len(problem.errors) == 2
    assert not mark.exists()


def test_a_dim_is_a_number_before_its_first_shape():
    assert proof_text(read("y = x / m\nB: Real(m)").values["y"].args[0]) == "x / m"


def test_a_shadowed_builtin_can_still_be_written():
    problem = read("pi: Positive\ndef exp(t): return t\nmean = mean(x)\ny = np.exp(pi) * exp(np.pi) * mean(A)")
    text = proof_text(problem.values["y"].args[0], {"pi", "exp"})
    assert (problem.errors, text) == ([], "np.exp(pi) * exp(np.pi) * mean(A)")


def test_a_macro_shows_what_it_reads_and_follows_a_substitution():
    call = value("outer_macro(2)", "def inner(t): return t * x\ndef outer_macro(t): return inner(t) + 1")
    other = variable("other", ["p"])
    assert [arg.name for arg in call.args] == [None, "x"]
    assert proof_text(substitute(call, {call.args[1]: other}).expansion.args[0].expansion) == "2 * other"


def test_a_macro_takes_dims_axes_keywords_and_defaults():
    macro = "def f(t, k, axis=0):\n    'Doc.'\n    return sum(t, axis=axis)[None] * ones(k + 1, 1)"
    assert shape_text(value("f(A, n, axis=-1) + f(A, k=n)", macro).shape) == "(n + 1, n)"


def test_a_macro_keeps_the_meaning_that_names_had_when_it_was_defined():
    assert verdicts("def f(t): return exp(t)\nexp: Function\nassert f(x) == np.exp(x)") == ["proved"]


def test_a_macro_can_differentiate_in_its_own_local():
    assert verdicts("def f(t):\n    u = 2 * t\n    return grad(sum(u**2), u)\nassert f(x) == 4 * x") == ["proved"]


def test_prime_nudges_only_the_argument_and_needs_an_entrywise_body():
    macros = "def f(t): return t**2 * x\ndef centred(t): return t - mean(t)\n"
    claims = "assert f.prime(x) == 2 * x**2\nassert f.prime(3) == 6 * x\nassert centred.prime(x) == 1"
    assert verdicts(macros + claims) == ["proved", "proved", "ill-shaped"]


def test_a_gradient_that_cannot_be_reached_is_warned_of():
    problem = read("z = 2 * x\ndef f(t): return t * z\nassert grad(sum(2 * x), z) == grad(sum(f(1)), z)")
    [warning] = problem.warnings
    assert written(problem, warning.span) == "grad(sum(2 * x), z)"


@pytest.mark.parametrize("claim", ["shape(A @ x) == (n,)", "(n,) == shape(x)", "x.shape == n", "shape(x) == shape(-x)"])
def test_shape_claims(claim):
    assert verdicts(f"assert {claim}\nassert {claim.replace('x', 'A', 1)}") == ["proved", "ill-shaped"]


def test_title_and_latex_come_from_comments():
    problem = read_proof("# -*- coding: utf-8 -*-\n# A layer.\n# More.\na: Real(n)  # input; latex: a^{[l-1]}")
    assert (problem.title, problem.latex) == ("A layer", {"a": "a^{[l-1]}"})


def test_a_new_operation_needs_nothing_in_the_reader(monkeypatch):
    monkeypatch.setitem(OPS, "roll", Op("roll", 1, same_shape, params={"shift": None, "axis": 0}))
    assert proof_text(value("roll(x, n - 1, axis=-1)")) == "roll(x, shift=n - 1, axis=-1)"


def test_a_lone_declaration():
    labels = read_declaration("y", "Index(m, below=k + 1)")
    assert (shape_text(labels.shape), str(labels.params["below"])) == ("(m,)", "k + 1")
    for text in ("Rael(m)", "Real(m", "Function", ""):
        with pytest.raises(InputError, match="`y`"):
            read_declaration("y", text)


def doubling(first, step, times):
    return "\n".join([first, *(step.format(n=n + 1, m=n) for n in range(times))])


PAST_A_LIMIT = {
    "tower": "y = 9**9**9",
    "tower by names": "a = 9**9\ny = 9**a",
    "tower in a macro": "def f(t): return t**t\ny = f(f(9))",
    "squares": doubling("a0 = 99", "a{n} = a{m} * a{m}", 40),
    "exponent": "y = 1e999999999",
    "tiny": "y = 1e-999999999",
    "digits": "y = " + "9" * 2000,
    "more digits than Python reads": "y = " + "9" * 20_000,
    "brackets": "y = " + "(" * 5000 + "x" + ")" * 5000,
    "calls": "y = " + "exp(" * 150 + "x" + ")" * 150,
    "signs": "y = " + "-" * 50_000 + "x",
    "chain": "y = x" + " + x" * 50_000,
    "primes": "y = g" + ".prime" * 50 + "(x)",
    "wide macros": doubling("def f0(t): return t + t", "def f{n}(t): return f{m}(t) + f{m}(-t)", 40),
    "deep macros": doubling("def f0(t): return t", "def f{n}(t): return f{m}(t)", 400),
    "polynomial": "B: Real((a + b + c + d + e)**16)",
    "kron": doubling("B0: Real(a + b)", "B{n} = kron(B{m}, B{m})", 40),
    "rank": doubling("B0 = A", "B{n} = jacobian(B{m}, A)", 40),
    "file": "#" * limits.CHARACTERS,
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_past_a_limit_there_is_one_refusal(name):
    assert [error.code for error in read(PAST_A_LIMIT[name]).errors] == ["limit"]


def test_a_file_of_errors_is_given_up():
    problem = read("assert x == x\n" + "y z\n" * 10_000)
    assert (len(problem.claims), len(problem.errors), problem.errors[-1].code) == (1, limits.ERRORS + 1, "limit")


def test_within_the_limits_long_and_deep_input_is_read():
    assert proof_text(value("x" + " + x" * 999)).count("x") == 1000
    macros = doubling("def f0(t): return t", "def f{n}(t): return f{m}(t)", 20)
    assert value("exp(" * 90 + "f20(x)" + ")" * 90, macros).shape


def test_mutated_files_never_raise():
    problems = [read_soundly(mutated(seed)) for seed in range(600)]
    assert 100 < sum(bool(problem.errors) for problem in problems) < 590
