"""Max pooling, one window at a time."""

import numpy as np


def forward(x, size):
    N, C, H, W = x.shape
    out = np.empty((N, C, H // size, W // size))
    for i in range(H // size):
        for j in range(W // size):
            out[:, :, i, j] = x[:, :, i * size : i * size + size, j * size : j * size + size].max(axis=(2, 3))
    return out, (x, size)


def backward(dout, cache):
    x, size = cache
    dx = np.zeros_like(x)
    for n, c, i, j in np.ndindex(dout.shape):
        window = x[n, c, i * size : (i + 1) * size, j * size : (j + 1) * size]
        dx[n, c, i * size : (i + 1) * size, j * size : (j + 1) * size] = (window == np.max(window)) * dout[n, c, i, j]
    return dx


INPUTS = {"x": "Real(n, c, 2 * h, 2 * w)", "size": 2}
EXPECT = {"x": "true"}
