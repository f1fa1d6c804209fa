"""Alpha compositing along rays."""

import numpy as np


def forward(alpha, rgb):
    T = np.cumprod(np.concatenate([np.ones((len(alpha), 1)), 1 - alpha], 1), axis=1)[:, :-1]
    w = alpha * T
    return (w * rgb).sum(1), (alpha, rgb, T, w)


def backward(g, cache):
    alpha, rgb, T, w = cache
    c = w * rgb
    tail = np.cumsum(c[:, ::-1], axis=1)[:, ::-1] - c
    return g[:, None] * (T * rgb - tail / (1 - alpha)), g[:, None] * w


INPUTS = {"alpha": "Unit(n, s)", "rgb": "Real(n, s)"}
EXPECT = {"alpha": "true", "rgb": "true"}
