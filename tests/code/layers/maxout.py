"""Maxout, routed by `argmax`."""

import numpy as np


def forward(x, W, b):
    z = np.tensordot(x, W, axes=1) + b
    which = z.argmax(axis=2)
    return np.take_along_axis(z, which[..., None], axis=2).squeeze(-1), (x, W, which)


def backward(d, cache):
    x, W, which = cache
    dz = np.zeros(d.shape + W.shape[-1:])
    np.put_along_axis(dz, np.expand_dims(which, 2), d[:, :, None], axis=2)
    return np.tensordot(dz, W, axes=[(1, 2), (1, 2)]), np.tensordot(x.T, dz, 1), dz.sum(0)


INPUTS = {"x": "Real(n, d)", "W": "Real(d, h, k)", "b": "Real(h, k)"}
EXPECT = {"x": "true", "W": "true", "b": "true"}
