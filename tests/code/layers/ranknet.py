"""A logistic loss on the pairs that are in order."""

import numpy as np


def objective(s, y, sigma):
    d = s[:, None] - s[None, :]
    i, j = np.where(y[:, None] > y[None, :])
    return np.log1p(np.exp(-sigma * d[i, j])).sum()


def gradient(s, y, sigma):
    i, j = np.nonzero(np.greater.outer(y, y))
    lam = -sigma / (1 + np.exp(sigma * (s[i] - s[j])))
    g = np.zeros_like(s)
    np.add.at(g, i, lam)
    np.subtract.at(g, j, lam)
    return g


INPUTS = {"s": "Real(n)", "y": "Real(n)", "sigma": 1.0}
EXPECT = {"s": "true"}
