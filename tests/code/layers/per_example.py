"""A linear map of unit vectors, one example at a time."""

import numpy as np


def forward(x, w):
    outs = []
    for row in x:
        norm = np.linalg.norm(row)
        outs.append(w @ row / norm)
    return np.array(outs), (x, w)


def backward(dout, cache):
    x, w = cache
    dw = 0
    rows = []
    for row, g in zip(x, dout):
        norm = np.sqrt(row @ row)
        dw = dw + np.outer(g, row) / norm
        rows.append((np.eye(len(row)) - np.outer(row, row) / norm**2) @ w.T @ g / norm)
    return np.vstack(rows), dw


INPUTS = {"x": "Real(n, d)", "w": "Real(k, d)"}
EXPECT = {"x": "true", "w": "true"}
