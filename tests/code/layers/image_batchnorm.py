"""Batch normalisation of images; one mean drops axes that it needs."""

import numpy as np


def forward(x, gamma, beta):
    mu = x.mean(axis=(0, 2, 3), keepdims=True)
    sigma = np.sqrt(x.var(axis=(0, 2, 3), keepdims=True) + 1e-5)
    xhat = (x - mu) / sigma
    return gamma[None, :, None, None] * xhat + beta.reshape(1, -1, 1, 1), (xhat, sigma, gamma)


def backward(dy, cache):
    xhat, sigma, gamma = cache
    axes = (0, 2, 3)
    dxhat = dy * gamma[None, :, None, None]
    dx = (dxhat - dxhat.mean(axes) - xhat * (dxhat * xhat).mean(axes, keepdims=True)) / sigma  # bug
    return dx, (dy * xhat).sum(axes), dy.sum(axes)


INPUTS = {"x": "Real(n, c, h, w)", "gamma": "Real(c)", "beta": "Real(c)"}
EXPECT = {"x": "ill-shaped"}
