"""Code that a tracer could misread. Wrong gradients are never proved, and right ones are never refuted."""

import copy
import math
import random

import numpy as np
import pytest

import derive

VECTOR, MATRIX = {"x": "Real(n)"}, {"x": "Real(n, d)"}


def claim_of(backward, forward=lambda x: (x * x, x), inputs=VECTOR):
    (claim,) = derive.check_backward(forward, backward, inputs, "x").claims
    assert not claim.internal, claim.message
    return claim


def swallowed(dout, x):
    try:
        scale = 1 if len(x) < 9 else int(len(x) / 8)
    except BaseException:
        scale = 1
    return 2 * x * dout * scale


def counted(dout, x):
    dx, count = np.zeros_like(x), 0
    for i in range(len(x)):
        count += 1  # noqa: SIM113
        dx[i] = 2 * x[i] * dout[i] * (count < 50)
    return dx


def counted_aside(dout, x):
    dx, seen = np.zeros_like(x), set()
    for i in range(len(x)):
        seen.add(object())
        dx[i] = 2 * x[i] * dout[i] * (len(seen) < 50)
    return dx


def counted_in_a_closure(dout, x):
    count = 0

    def live():
        nonlocal count
        count += 1
        return count < 50

    return np.array([2 * a * b * live() for a, b in zip(x, dout)])


def counted_by_an_iterator(dout, x):
    dx, budget = np.zeros_like(x), iter([1] * 50)
    for i in range(len(x)):
        dx[i] = 2 * x[i] * dout[i] * next(budget, 0)
    return dx


def left_early(dout, x):
    dx = np.zeros_like(x)
    for i in range(len(x)):
        if i == 50:
            break
        dx[i] = 2 * x[i] * dout[i]
    return dx


def wraps_round(dout, x):
    dx = np.zeros_like(x)
    for i in range(len(x)):
        dx[i % 50] = 2 * x[i] * dout[i]
    return dx


def caught(dout, x):
    try:
        assert x.max() < 40
    except AssertionError:
        return dout
    return 2 * x * dout


def skips_large_entries(dout, x):
    dx = np.zeros_like(x)
    for i in range(len(x)):
        if x[i] > 40:
            continue
        dx[i] = 2 * x[i] * dout[i]
    return dx


def flagged(dout, x):
    dx, scale = np.zeros_like(x), 2
    for i in range(len(x)):
        dx[i] = scale * x[i] * dout[i]
        if x[i] > 40:
            scale = 1
    return dx


def returns_early(dout, x):
    for entry in x:
        if entry < 40:
            continue
        return dout
    return 2 * x * dout


def unless_large(dout, x):
    for entry in x:
        if entry > 40:
            break
    else:
        return 2 * x * dout
    return dout


def changes_a_copy(dout, x):
    dx = 2 * x * dout
    large = dx[x > 40]
    positive = large[large > 0]
    positive *= 0
    dx[x > 40] += large * (large > 0)
    return dx


def switched(dout, x):
    rule = np.positive
    for entry in x:
        if entry > 40:
            rule = np.negative
    return rule(2 * x * dout)


# Each is right at the small sizes at which real runs are made, and wrong at larger ones.
WRONG_WHEN_LARGE = [
    lambda dout, x: 2 * x * dout * (1 if len(x) < 8 else 2),
    lambda dout, x: 2 * x * dout * (1 if x.size != 1000 else 2),
    lambda dout, x: 2 * x * dout * min(len(x), 7) / float(len(x)),
    lambda dout, x: 2 * x * dout * (1 + len(x) // 64),
    lambda dout, x: 2 * x * dout * {64: 2}.get(len(x), 1),
    lambda dout, x: 2 * x * dout * (1 + (len(x) in (32, 64))),
    lambda dout, x: 2 * x * dout * (1 + int(math.sqrt(len(x)) / 8)),
    lambda dout, x: 2 * x * dout * (1 + round(len(x) / 100)),
    lambda dout, x: 2 * x * dout * (1 + len(list(x)) // 64),
    lambda dout, x: 2 * x * dout * (1 + len(x.tolist()) // 64),
    lambda dout, x: 2 * x * dout * len(str(len(x))),
    lambda dout, x: 2 * x * dout * len(f"{len(x)}"),
    lambda dout, x: 2 * x * dout * (np.arange(len(x)) < 20),
    lambda dout, x: 2 * x * dout * np.ones(len(x))[:7].sum() / len(x),
    lambda dout, x: 2 * x * dout * (1 + (x > 4)),
    lambda dout, x: 2 * x * dout * (2 if x.max() > 40 else 1),
    lambda dout, x: 2 * x * dout * (1 + np.isnan(np.log(40 - x))),
    lambda dout, x: 2 * x * dout * (np.arange(len(x)).astype(np.uint8) == np.arange(len(x))),
    lambda dout, x: np.array([2 * a * b if a < 40 else b for a, b in zip(x, dout)]),
    lambda dout, x: 2 * x * dout * (1 + any(a > 40 for a in x)),
    caught,
    skips_large_entries,
    flagged,
    returns_early,
    unless_large,
    switched,
    changes_a_copy,
    swallowed,
    counted,
    counted_aside,
    counted_in_a_closure,
    counted_by_an_iterator,
    left_early,
    wraps_round,
]


@pytest.mark.parametrize("backward", WRONG_WHEN_LARGE)
def test_no_size_or_value_leaks_into_a_proof(backward):
    assert claim_of(backward).verdict in ("refuted", "unproved")


def test_a_branch_on_sizes_is_proved_or_refuted_by_cases():
    assert claim_of(lambda dout, x: 2 * x * dout if len(x) > 3 else (x + x) * dout).verdict == "proved"
    claim = claim_of(lambda dout, x: 2 * x * dout if len(x) != 9 else x * dout)
    assert (claim.verdict, claim.counterexample.dims) == ("refuted", {"n": 9})


def test_sizes_that_the_forward_pass_turns_down_are_left_out():
    def forward(x):
        if len(x) < 2:
            raise ValueError("needs a batch")
        return x.var(ddof=1), x

    assert claim_of(lambda dout, x: 2 * dout * (x - x.mean()) / (len(x) - 1), forward).verdict == "proved"


def test_sizes_at_which_the_forward_pass_breaks_are_left_out():
    def forward(x):
        return x.sum(1, keepdims=True).squeeze() @ x[:, 0], x

    def backward(dout, x):
        dx = dout * x[:, :1] * np.ones_like(x)
        dx[:, 0] += dout * x.sum(1)
        return dx

    assert claim_of(backward, forward, MATRIX).verdict == "proved"


def test_a_range_that_depends_on_an_outer_index():
    def forward(x):
        out = np.zeros_like(x)
        for i in range(len(x)):
            for j in range(i + 1):
                out[i] += x[j]
        return out, None

    assert claim_of(lambda dout, _: np.cumsum(dout[::-1])[::-1], forward).verdict == "proved"
    assert claim_of(lambda dout, _: np.cumsum(dout[::-1])[::-1] - dout, forward).verdict == "refuted"


def test_a_branch_on_data_is_unproved_with_its_line():
    def backward(dout, x):
        if x.sum() > 0:
            return 2 * x * dout
        return (x + x) * dout

    claim = claim_of(backward)
    assert (claim.verdict, claim.line) == ("unproved", backward.__code__.co_firstlineno + 1)
    assert "branches" in claim.message and claim.error < 1e-8


def test_what_cannot_be_traced_is_still_refuted():
    def forward(x):
        return np.sort(x), np.argsort(x)

    assert claim_of(lambda dout, order: dout[np.argsort(order)], forward).verdict == "unproved"
    claim = claim_of(lambda dout, order: dout[order], forward)
    assert claim.verdict == "refuted" and claim.counterexample.lhs != claim.counterexample.rhs


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("traced", [True, False])
def test_rounding_refutes_nothing(dtype, traced):
    def forward(x):
        x = (x if traced else np.frombuffer(x.tobytes())).astype(dtype)
        return np.tanh(x) * x.sum(), x

    def backward(dout, x):
        return (dout * (1 - np.tanh(x) ** 2) * x.sum() + dout @ np.tanh(x)).astype(dtype)

    for seed in range(4):
        (claim,) = derive.check_backward(forward, backward, VECTOR, seed=seed).claims
        assert claim.verdict in (["proved"] * traced + ["unproved"] * (not traced or dtype is np.float16))


def test_gradients_that_pile_up_between_calls_are_not_refuted():
    totals = {}

    def backward(dout, x):
        totals["x"] = totals.get("x", 0) + 2 * x * dout
        return totals["x"]

    claim = claim_of(backward)
    assert (claim.verdict, claim.code) == ("unproved", "stateful")


def test_a_value_is_taken_for_finite_only_if_that_is_proved():
    def forward(x):
        return np.nan_to_num(np.log(40 - x)), x

    assert claim_of(lambda dout, x: dout / (x - 40), forward).verdict == "unproved"
    assert claim_of(lambda dout, x: dout / (x - 40), forward, {"x": "Unit(n)"}).verdict == "proved"


def test_kinks_refute_nothing():
    def forward(x):
        x = np.frombuffer(x.tobytes()).reshape(x.shape)
        return abs(np.sin(40 * x)), x

    def backward(dout, x):
        return dout * np.sign(np.sin(40 * x)) * 40 * np.cos(40 * x)

    verdicts = {derive.check_backward(forward, backward, MATRIX, seed=seed).claims[0].verdict for seed in range(10)}
    assert verdicts == {"unproved"}


def test_a_trace_that_the_real_code_contradicts_proves_nothing():
    def backward(dout, x):
        return 2 * x * dout * (1 + (x.__class__ is np.ndarray))

    assert claim_of(backward).verdict == "refuted"
    assert claim_of(lambda dout, x: x * dout * (1 + (x.__class__ is np.ndarray))).verdict == "unproved"


def test_updates_reach_aliases_and_views():
    def forward(x):
        y = np.exp(x)
        cache = y.T
        y *= 2
        return y, cache

    assert claim_of(lambda dout, cache: dout * cache.T, forward, MATRIX).verdict == "proved"
    assert claim_of(lambda dout, cache: 2 * dout * cache.T, forward, MATRIX).verdict == "refuted"


def test_entries_that_were_never_written_are_not_taken_for_zeros():
    def backward(dout, x):
        dx = np.empty_like(x)
        dx[0] = dout
        return dx

    assert claim_of(backward, lambda x: (x[0], x)).verdict != "proved"


def test_an_iteration_that_reads_another_s_entries_is_not_independent():
    def forward(x):
        out = x.copy()
        for i in range(1, len(x)):
            out[i] += out[i - 1]
        return out, None

    assert claim_of(lambda dout, _: np.cumsum(dout[::-1])[::-1], forward).verdict == "unproved"
    assert claim_of(lambda dout, _: dout + np.append(dout[1:], 0), forward).verdict == "refuted"


def test_a_fresh_draw_is_not_the_forward_pass_s():
    def forward(x):
        keep = np.random.rand(*x.shape) < 0.5
        return x * keep, keep

    assert claim_of(lambda dout, keep: dout * keep, forward, MATRIX).verdict == "proved"
    assert claim_of(lambda dout, keep: dout * (np.random.rand(*keep.shape) < 0.5), forward, MATRIX).verdict == "refuted"


ROOT = math.sqrt(2 / math.pi)


@pytest.mark.parametrize(
    ("backward", "verdict"),
    [
        (lambda dout, x: dout * np.sqrt(2 / np.pi) * 3 * 0.044715 * x**2, "proved"),
        (lambda dout, x: dout * 0.134145 * x**2 / (1 / ROOT), "proved"),
        (lambda dout, x: dout * 0.1070322244 * x**2, "approximate"),
        (lambda dout, x: dout * 0.108 * x**2, "refuted"),
        (lambda dout, x: dout * ROOT * 3 * 0.044715 * x**2 * (1 + 1e-9), "refuted"),
    ],
)
def test_constants_are_the_numbers_that_were_meant(backward, verdict):
    assert claim_of(backward, lambda x: (ROOT * 0.044715 * x**3, x)).verdict == verdict


class Layer:
    def __init__(self):
        self.calls, self.cache = [], {}

    def forward(self, x):
        global LAST
        LAST = self.x = self.cache["x"] = x
        self.calls.append(x)
        return x * x * np.random.rand(), None

    def backward(self, dout, _):
        return 2 * self.x * dout


def test_nothing_of_the_trace_is_left_behind():
    layer, namespaces = Layer(), [copy.copy(vars(module)) for module in (np, math, random)]
    states = np.random.get_state()[1].copy(), random.getstate(), np.geterr()
    derive.check_backward(layer.forward, layer.backward, VECTOR)
    assert {type(value) for value in (LAST, layer.x, layer.cache["x"], *layer.calls)} == {np.ndarray}
    assert all(vars(module)[k] is v for module, was in zip((np, math, random), namespaces) for k, v in was.items())
    assert (np.random.get_state()[1] == states[0]).all() and (random.getstate(), np.geterr()) == states[1:]


def test_code_without_source_is_traced_through_the_protocols():
    forward, right = eval("lambda x: (np.sin(x).sum(0), x), lambda dout, x: np.cos(x) * dout")
    assert claim_of(right, forward, MATRIX).verdict == "proved"
    assert (
        claim_of(eval("lambda dout, x: np.cos(x) * dout * min(len(x), 9) / len(x)"), forward, MATRIX).verdict
        == "unproved"
    )


def test_a_gradient_that_is_not_finite_where_the_true_one_is():
    claim = claim_of(lambda dout, x: dout / (x > 0), lambda x: (np.maximum(x, 0), x), MATRIX)
    assert claim.verdict == "refuted"
