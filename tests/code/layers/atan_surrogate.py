"""A smooth step made of an arctangent."""

import numpy as np


def forward(x, alpha):
    return np.arctan(np.pi / 2 * alpha * x) / np.pi + 0.5, (x, alpha)


def backward(dout, cache):
    x, alpha = cache
    return alpha / 2 / (1 + (np.pi / 2 * alpha * x) ** 2) * dout


INPUTS = {"x": "Real(n, d)", "alpha": 2.0}
EXPECT = {"x": "true"}
