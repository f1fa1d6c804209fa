"""Swish, with a sigmoid that treats each sign apart."""

import numpy as np


def sigmoid(x):
    out = np.empty_like(x)
    pos = x >= 0
    out[pos] = 1 / (1 + np.exp(-x[pos]))
    e = np.exp(x[~pos])
    out[~pos] = e / (1 + e)
    return out


def forward(x, beta):
    s = sigmoid(beta * x)
    return x * s, (x, beta, s)


def backward(g, cache):
    x, beta, s = cache
    return g * (s + beta * x * s * (1 - s)), np.sum(g * x**2 * s * (1 - s), axis=0)


INPUTS = {"x": "Real(n, d)", "beta": "Real(d)"}
EXPECT = {"x": "true", "beta": "true"}
