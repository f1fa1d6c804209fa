"""A character model; the gradient from the next step is computed and never used."""

import numpy as np


def forward(Wxh, Whh, Why, bh, inputs, targets, hprev):
    xs, hs, ps = {}, {-1: np.copy(hprev)}, {}
    loss = 0
    for t in range(len(inputs)):
        xs[t] = np.zeros((Wxh.shape[1], 1))
        xs[t][inputs[t]] = 1
        hs[t] = np.tanh(np.dot(Wxh, xs[t]) + np.dot(Whh, hs[t - 1]) + bh)
        y = np.dot(Why, hs[t])
        ps[t] = np.exp(y) / np.sum(np.exp(y))
        loss += -np.log(ps[t][targets[t], 0])
    return loss, (xs, hs, ps, Wxh, Whh, Why, targets)


def backward(dl, cache):
    xs, hs, ps, Wxh, Whh, Why, targets = cache
    dWxh, dWhh, dWhy = np.zeros_like(Wxh), np.zeros_like(Whh), np.zeros_like(Why)
    dbh, dhnext = np.zeros_like(hs[0]), np.zeros_like(hs[0])
    for t in reversed(range(len(targets))):
        dy = np.copy(ps[t])
        dy[targets[t]] -= 1
        dWhy += np.dot(dy, hs[t].T)
        dh = np.dot(Why.T, dy)  # bug
        dhraw = (1 - hs[t] * hs[t]) * dh
        dbh += dhraw
        dWxh += np.dot(dhraw, xs[t].T)
        dWhh += np.dot(dhraw, hs[t - 1].T)
        dhnext = np.dot(Whh.T, dhraw)  # noqa: F841
    return [dl * g for g in (dWxh, dWhh, dWhy, dbh)]


INPUTS = {
    "Wxh": "Real(h, v)",
    "Whh": "Real(h, h)",
    "Why": "Real(v, h)",
    "bh": "Real(h, 1)",
    "inputs": "Index(3, below=v)",
    "targets": "Index(3, below=v)",
    "hprev": "Real(h, 1)",
}
EXPECT = {"Wxh": "false", "Whh": "false", "Why": "true", "bh": "false"}
