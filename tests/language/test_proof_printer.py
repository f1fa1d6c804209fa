import random
from fractions import Fraction

import pytest

from derive.checking.targets import built_in
from derive.notation.formula_text import formula_text
from derive.notation.proof import proof_text
from derive.readers.proof import read_proof
from derive.terms import build, dim, number, shape_text, variable
from derive.terms.formula import Formula, Letter

A, B = variable("A", "nn"), variable("B", "nn")


def reread(text):
    problem = read_proof(f"A: Real(n, n)\nB: Real(n, n)\ny = {text}")
    assert not problem.errors
    return problem.values["y"].args[0]


def structure(term):
    return term.name or (term.op, str(term.params.get("value")), *map(structure, term.args))


def random_term(rng, depth):
    if not depth:
        return rng.choice([A, B, number(2)])
    op = rng.choice(["add", "sub", "mul", "div", "pow", "matmul", "gt", "eq", "neg", "T", "exp"])
    return build(op, *[random_term(rng, rng.randrange(depth)) for _ in range(1 if op in ("neg", "T", "exp") else 2)])


def test_random_terms_read_back_the_same():
    rng = random.Random(0)
    for _ in range(1000):
        term = random_term(rng, 3)
        assert structure(reread(proof_text(term))) == structure(term)


@pytest.mark.parametrize(
    "text",
    [
        "-A**2 + (-A)**-B - (A - B)",
        "2 * A @ B / n + (A * B) @ A + (A @ B) * A",
        "A[1:, None, ..., ::-1]",
        "A[arange(n), 0]",
        'einsum("ij,jk->ik", A, B)',
        "windows(pad(A, ((0, 0), (n - 1, 0))), n, stride=2)",
        "stack([tril(A, k=-1), transpose(B, (1, 0))], axis=-1)",
        "tanh.prime.prime(0.50 * eye(n)) * ones(n, 1)",
        "sum(A, axis=(0,), keepdims=True)",
    ],
)
def test_tidy_text_is_printed_as_written(text):
    assert proof_text(reread(text)) == text


def test_terms_that_no_reader_builds():
    assert proof_text(A / Fraction(-1, 2) * (dim("n") + 1) - number(-2) ** A) == "A / (-1 / 2) * (n + 1) - (-2)**A"
    assert proof_text(build("flip", A, axis=1).expansion) == "A[:, ::-1]"
    strided = build("slice", variable("x", [dim("n") * 2]), axis=0, start=dim(1), step=dim(2), length=dim("n"))
    assert (proof_text(strided), shape_text(strided.shape)) == ("x[1::2]", "(n,)")


@pytest.mark.parametrize("name", [name for name, path in built_in().items() if path.suffix == ".proof"])
def test_the_library_reads_back(name):
    text = built_in()[name].read_text(encoding="utf-8")
    claims = read_proof(text).claims
    again = "".join(f"assert {' == '.join(f'({proof_text(side)})' for side in claim.sides)}\n" for claim in claims)
    copies = read_proof(text + again).claims[len(claims) :]
    assert [[*map(structure, claim.sides)] for claim in copies] == [[*map(structure, claim.sides)] for claim in claims]


def test_a_formula_keeps_the_users_names_and_avoids_them_as_letters():
    row, inner = Letter(dim("n"), 0), Letter(dim("n"), 1)

    def entry(name, *letters):
        return Formula("entry", variable(name, "n" * len(letters)), tuple(Formula("index", k) for k in letters))

    product = Formula("sum", (inner,), (Formula("mul", None, (entry("gamma_1", inner, row), entry("i", inner))),))
    assert formula_text(product, [row], "dx") == "dx[j] = sum_k gamma_1[k,j] i[k]"
