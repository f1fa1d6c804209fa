"""Shapes are NumPy's, at every size."""

import random
from itertools import product

import numpy as np
import pytest

from derive.readers.proof import read_proof
from derive.terms import OPS, dim, shape_text, subterms
from derive.terms.ops.indexing import integer_range

SHAPES = {"s": "", "u": "n", "v": "p", "c": "n, 1", "r": "1, p", "A": "n, p", "B": "p, n", "S": "n, n", "T": "k, n, p"}
HEAD = "".join(f"{name}: Real({dims})\n" for name, dims in SHAPES.items()) + "y: Index(k, below=n)\n"
UNEQUAL = {"n": 4, "p": 5, "k": 7}


def term(text):
    problem = read_proof(f"{HEAD}result = {text}")
    assert not problem.errors
    return problem.values["result"]


def numpy_shape(text, sizes):
    arrays = {name: np.ones(eval(f"[{dims}]", {}, sizes)) for name, dims in SHAPES.items()}
    try:
        return np.shape(eval(text, {**vars(np), **sizes, **arrays, "y": np.zeros(sizes["k"], int)}))
    except (ValueError, IndexError):
        return None


def agrees(text, *, exactly):
    """A shape is NumPy's. With `exactly`, there is a fault only where NumPy objects too."""
    value = term(text)
    if value.fault:
        assert not exactly or numpy_shape(text, UNEQUAL) is None, text
        return False
    for sizes in (UNEQUAL, dict.fromkeys(UNEQUAL, 1), {"n": 3, "p": 1, "k": 2}):
        assert tuple(size.at(sizes) for size in value.shape) == numpy_shape(text, sizes), text
    for part in subterms(value):
        assert part.expansion is None or (part.expansion.fault, part.expansion.shape) == (None, part.shape), text
    return True


@pytest.mark.parametrize("form", ["{} + {}", "{} @ {}", "concat([{}, {}], axis=-1)", "stack([{}, {}], axis=1)"])
def test_every_pair_of_operands(form):
    assert {agrees(form.format(a, b), exactly=True) for a, b in product(SHAPES, repeat=2)} == {True, False}


@pytest.mark.parametrize("name", ["sum", "mean", "var", "max", "min"])
def test_reductions(name):
    cases = product("ucAT", (None, 0, -1, 2, (0, 1), (0, -2)), (True, False))
    assert {agrees(f"{name}({x}, axis={a}, keepdims={keep})", exactly=True) for x, a, keep in cases} == {True, False}


def test_random_indexing():
    rng = random.Random(0)
    parts = [":", ":", "None", "...", "0", "-1", "y", "y[:, None]", "1:", ":-1", "::2", "::-1", ":n", "arange(n)"]
    keys = [f"{rng.choice('uAST')}[{', '.join(rng.choices(parts, k=rng.randint(1, 4)))}]" for _ in range(800)]
    assert sum(agrees(key, exactly=False) for key in keys) > 200


@pytest.mark.parametrize(
    "text",
    [
        *["T.mT", "transpose(T, (1, 2, 0))", "reshape(T, (-1, p))", "kron(A, B)", "outer(u, v)", "diag(u)", "diag(S)"],
        *['einsum("...ij,jk", T, B)', 'einsum("ii->i", S)', "pad(A, ((1, k), (0, 0)))", "flip(T, axis=(0, 2))"],
        *["cumsum(A, axis=1)", "tril(T, k=-1)", "clip(A, c, r)", "where(c > r, s, A)", "trace(S)", "eye(n + 1)"],
    ],
)
def test_other_operations(text):
    assert agrees(text, exactly=True)


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("diag(c)", "(n, n)"),
        ("jacobian(c, r)", "(n, p)"),
        ("hessian(sum(A), A)", "(n, p, n, p)"),
        ("windows(pad(u, (k - 1, 0)), k)", "(n, k)"),
        ("one_hot(y, n)", "(k, n)"),
    ],
)
def test_shapes_that_numpy_has_no_say_in(text, shape):
    assert shape_text(term(text).shape) == shape


@pytest.mark.parametrize(
    "text", ["u[:k]", "u[1]", "v[y]", "u[s]", "T.T", "softmax(c)", "grad(u, u)", "reshape(u, (-1, 2))", "windows(u, k)"]
)
def test_what_fits_only_at_some_sizes_is_a_fault(text):
    assert term(text).fault


def test_the_range_of_an_index_is_found_in_linear_time_and_without_recursion():
    labels = term("0 * y")
    for _ in range(3000):
        labels = labels + labels
    assert integer_range(labels) == (dim(0), dim(0))


def test_a_slope_belongs_to_an_entrywise_function_of_one_argument():
    assert all(op.entrywise and op.arity == 1 for op in OPS.values() if op.slope)
