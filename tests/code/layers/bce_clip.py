"""Binary cross-entropy of clipped probabilities."""

import numpy as np


def forward(p, y, eps):
    q = np.clip(p, eps, 1.0 - eps)
    return -np.mean(np.where(y == 1, np.log(q), np.log1p(-q))), (p, q, y, eps)


def backward(g, cache):
    p, q, y, eps = cache
    inside = np.logical_and(p > eps, p < 1 - eps)
    return g * inside * (q - y) / (q * (1 - q)) / np.prod(p.shape)


INPUTS = {"p": "Unit(n, k)", "y": "Binary(n, k)", "eps": 1e-12}
EXPECT = {"p": "true"}
