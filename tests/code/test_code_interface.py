"""How backward code is handed over, what is said about it, and the manual's examples."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest

import derive
from derive.commands import main

MANUAL = (Path(__file__).parents[2] / "docs" / "code.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"```(\w+)\n(.*?)```", MANUAL, re.DOTALL)
LINEAR = {"x": "Real(n, d)", "w": "Real(d, k)"}


def linear(x, w):
    return x @ w, (x, w)


def verdicts(report):
    return {claim.name: claim.verdict for claim in report.claims}


@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
@pytest.mark.parametrize("number", [n for n, (language, _) in enumerate(BLOCKS) if language == "python"])
def test_manual(number, tmp_path, monkeypatch, capsys):
    """Each example runs, and prints the text that follows it."""
    code = BLOCKS[number][1]
    if "import torch" in code:
        pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    Path("layer.py").write_text(code, encoding="utf-8")
    module = runpy.run_path("layer.py")
    for test in [value for name, value in module.items() if name.startswith("test_")]:
        test()
    if "INPUTS" in module:
        main(["check", "layer.py"])
    if shown := next((text for language, text in BLOCKS[number + 1 : number + 2] if language == "text"), None):
        printed = " ".join(capsys.readouterr().out.split())
        assert all(" ".join(line.split()) in printed for line in shown.splitlines() if not line.startswith("$"))


def test_gradients_go_to_the_leading_inputs_or_to_those_named():
    def both(dout, cache):
        return dout @ cache[1].T, cache[0].T @ dout

    assert verdicts(derive.check_backward(linear, both, LINEAR)) == {"x": "proved", "w": "proved"}
    assert verdicts(derive.check_backward(linear, both, LINEAR, "w")) == {"w": "proved"}
    assert verdicts(derive.check_backward(linear, lambda *given: both(*given)[1], LINEAR, ["w"])) == {"w": "proved"}
    assert verdicts(derive.check_backward(linear, lambda *given: {"dw": both(*given)[1]}, LINEAR)) == {"w": "proved"}


def test_several_outputs():
    def apart(da, db, x):
        return da * np.cos(x) + 2 * db

    assert derive.check_backward(lambda x: (np.sin(x), 2 * x, x), apart, {"x": "Real(n)"})
    assert derive.check_backward(lambda x: ((np.sin(x), 2 * x), x), lambda d, x: apart(*d, x), {"x": "Real(n)"})
    assert not derive.check_backward(lambda x: (np.sin(x), 3 * x, x), apart, {"x": "Real(n)"})


@pytest.mark.parametrize(
    ("forward", "backward", "inputs", "wrt", "words"),
    [
        (linear, np.add, {"x": "Reel(n, d)", "w": "Real(d)"}, None, "in the declaration of `x`"),
        (linear, np.add, LINEAR, "y", "`y` is not among the inputs"),
        (linear, np.add, {"x": "Real(n, 999)", "w": "Real(999, 999)"}, None, "give its sizes names"),
        (np.matmul, np.add, LINEAR, None, "must return `(out, cache)`"),
        (linear, lambda dout, cache: None, LINEAR, None, "returns 0 gradients for x, w"),
        (linear, lambda dout, cache: dout, LINEAR, ["x", "w"], "returns 1 gradient for x, w"),
    ],
)
def test_bad_usage_is_named(forward, backward, inputs, wrt, words):
    report = derive.check_backward(forward, backward, inputs, wrt)
    assert report.status == 2 and words in str(report)


def test_a_formula_for_square_matrices_only_is_ill_shaped():
    def backward(dout, cache):
        x, w = cache
        dx = dout @ w
        return dx, x.T @ dout

    report = derive.check_backward(linear, backward, LINEAR)
    assert verdicts(report) == {"x": "ill-shaped", "w": "ill-shaped"}
    assert (report.claims[0].line, report.claims[0].fix) == (backward.__code__.co_firstlineno + 2, "dx = dout @ w.T")
    with pytest.raises(AssertionError, match=r"cannot multiply \(n, k\) by \(d, k\)"):
        report.raise_for_failure()


def test_a_gradient_of_the_wrong_shape_costs_no_other():
    report = derive.check_backward(linear, lambda dout, cache: (dout @ cache[1].T, dout.T @ cache[0]), LINEAR)
    assert verdicts(report) == {"x": "proved", "w": "ill-shaped"}
    assert report.claims[1].message == "the gradient has shape (k, d), but `w` has shape (d, k)"


def test_another_exception_is_unproved_with_its_line():
    (claim,) = derive.check_backward(linear, lambda dout, cache: cache["x"], LINEAR, "x").claims
    assert (claim.verdict, claim.code) == ("unproved", "raises") and "TypeError" in claim.message


def test_a_recurrence_over_a_size_is_looked_into_at_one_length():
    def forward(x, w):
        states = [np.zeros_like(w)]
        for step in x:
            states.append(np.tanh(w * states[-1] + step))
        return states[-1], (w, states)

    def backward(dh, cache, lag=1):
        (w, states), dw = cache, 0
        for t in range(len(states) - 1, 0, -1):
            raw = dh * (1 - states[t] ** 2)
            dw, dh = dw + raw * states[t - lag], raw * w
        return dw

    inputs = {"x": "Real(t, d)", "w": "Real(d)"}
    (right,) = derive.check_backward(forward, backward, inputs, "w").claims
    assert right.verdict == "unproved" and "proved for t = 3" in right.diagnostic.notes[-1]
    assert verdicts(derive.check_backward(forward, lambda *given: backward(*given, 0), inputs, "w")) == {"w": "refuted"}


def test_torch_conventions():
    torch = pytest.importorskip("torch")

    class Scale(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x, scale, shift, keep):
            ctx.save_for_backward(x, scale, keep)
            return (x.half() * scale + shift) * keep

        @staticmethod
        def backward(ctx, grad):
            x, scale, keep = ctx.saved_tensors
            return grad * keep * scale, grad * keep * x, None, None

    inputs = {"x": "Real(n, d)", "scale": "Real(n, 1)", "shift": "Real(d)", "keep": "Binary(n, d)"}
    before = torch.get_default_dtype(), torch.is_grad_enabled(), torch.get_num_threads(), torch.get_rng_state().tolist()
    assert verdicts(derive.check_function(Scale, inputs)) == {"x": "proved", "scale": "proved", "shift": "refuted"}
    after = torch.get_default_dtype(), torch.is_grad_enabled(), torch.get_num_threads(), torch.get_rng_state().tolist()
    assert before == after


@pytest.mark.parametrize(
    ("text", "words"),
    [("INPUTS = {}\n", "not what to call with them"), ("INPUTS = {}\n1 / 0\n", "raises `ZeroDivisionError`")],
)
def test_a_module_that_cannot_be_checked(text, words, tmp_path):
    (path := tmp_path / "layer.py").write_text(text, encoding="utf-8")
    report = derive.check(path)
    assert report.status == 2 and words in str(report)
