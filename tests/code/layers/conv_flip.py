"""A convolution by strides, and its transpose as a full one."""

import numpy as np
from numpy.lib.stride_tricks import as_strided, sliding_window_view


def patches(x, k):
    n, c, h, w = x.shape
    sn, sc, sh, sw = x.strides
    return as_strided(x, (n, c, h - k + 1, w - k + 1, k, k), (sn, sc, sh, sw, sh, sw))


def forward(x, w):
    return np.einsum("nchwij,fcij->nfhw", patches(x, w.shape[-1]), w, optimize=True), (x, w)


def backward(dout, cache):
    x, w = cache
    k = w.shape[-1]
    padded = np.pad(dout, [(0, 0)] * 2 + [(k - 1, k - 1)] * 2)
    dx = np.einsum("nfhwij,fcij->nchw", sliding_window_view(padded, (k, k), axis=(2, 3)), w[:, :, ::-1, ::-1])
    return dx, np.einsum("nchwij,nfhw->fcij", patches(x, k), dout)


INPUTS = {"x": "Real(n, c, h + k - 1, v + k - 1)", "w": "Real(f, c, k, k)"}
EXPECT = {"x": "true", "w": "true"}
