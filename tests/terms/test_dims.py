import pickle
import random
from itertools import product

from derive.terms import dim

n, k = dim("n"), dim("k")
SIZES = [{"n": a, "k": b} for a, b in product((1, 2, 3, 7), repeat=2)]


def random_dim(rng, depth):
    """A dim, and the same arithmetic on integers."""
    if not depth:
        leaf = rng.choice(["n", "k", 1, 2, 3])
        return dim(leaf), [sizes.get(leaf, leaf) for sizes in SIZES]
    (a, left), (b, right) = random_dim(rng, depth - 1), random_dim(rng, rng.randrange(depth))
    method = rng.choice(["__add__", "__sub__", "__mul__", *["__floordiv__"] * b.positive])
    return getattr(a, method)(b), [getattr(x, method)(y) for x, y in zip(left, right)]


def test_dims_compute_as_integers_do_and_never_overstate_their_sign():
    rng = random.Random(0)
    for _ in range(1000):
        size, values = random_dim(rng, 3)
        assert [size.at(sizes) for sizes in SIZES] == values
        assert [eval(str(size), {}, sizes) for sizes in SIZES] == values
        assert not size.nonnegative or min(values) >= 0
        assert not size.positive or min(values) >= 1


def test_equal_polynomials_are_one_object():
    assert (n + k) * (n - k) is n * n - k * k
    assert pickle.loads(pickle.dumps(n * k + 1)) is 1 + k * n
    assert (n + k).substitute({"k": n * 2}) is 3 * n


def test_signs_that_hold_at_every_size_are_seen():
    assert (n + k - 1).positive
    assert (n * k - n).nonnegative
    assert not (n - k).nonnegative


def test_division():
    assert (n * k + k).exact_quotient(n + 1) is k
    assert (n + 1).exact_quotient(dim(2)) is None
    assert (2 * n + 1) // 2 is n
