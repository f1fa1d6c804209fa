"""Two layers whose parameters and gradients are kept by name."""

from collections import OrderedDict
from dataclasses import dataclass

import numpy as np


@dataclass
class Cache:
    acts: list
    params: OrderedDict


def forward(W1, b1, W2, b2, X, y):
    params = OrderedDict(W1=W1, b1=b1, W2=W2, b2=b2)
    acts = [X]
    for n in range(1, 3):
        z = acts[-1].dot(params[f"W{n}"]) + params["b" + str(n)]
        acts.append(z * (z > 0) if n < 2 else z)
    loss = np.square(acts[-1] - y).mean() / 2
    return loss, (Cache(acts, params), y)


def backward(dloss, cache):
    cache, y = cache
    grads = {}
    delta = dloss * (cache.acts[-1] - y) / y.size
    for n in (2, 1):
        grads[f"dW{n}"] = cache.acts[n - 1].T.dot(delta)
        grads[f"db{n}"] = np.ones(len(y)) @ delta
        delta = delta.dot(cache.params[f"W{n}"].T)
        delta[cache.acts[n - 1] <= 0] = 0
    return grads


INPUTS = {
    "W1": "Real(d, h)",
    "b1": "Real(h)",
    "W2": "Real(h, k)",
    "b2": "Real(k)",
    "X": "Real(m, d)",
    "y": "Real(m, k)",
}
EXPECT = {"W1": "true", "b1": "true", "W2": "true", "b2": "true"}
