"""Batch normalisation, one node at a time; the slope of the root lacks its half."""

import numpy as np


def forward(x, gamma, beta, bn_param):
    mode, eps = bn_param["mode"], bn_param.get("eps", 1e-5)
    N, D = x.shape
    rm = bn_param.get("running_mean", np.zeros(D, dtype=x.dtype))
    if mode == "train":
        mu = 1.0 / N * np.sum(x, axis=0)
        xmu = x - mu
        var = 1.0 / N * np.sum(xmu**2, axis=0)
        sq = np.sqrt(var + eps)
        ivar = 1.0 / sq
        xhat = xmu * ivar
        rm *= 0.9
        rm += 0.1 * mu
    else:
        raise ValueError(mode)
    bn_param["running_mean"] = rm
    return gamma * xhat + beta, (xhat, gamma, xmu, ivar, sq, var, eps)


def backward(dout, cache):
    xhat, gamma, xmu, ivar, sq, var, eps = cache
    N, D = dout.shape
    dxhat = dout * gamma
    divar = np.sum(dxhat * xmu, axis=0)
    dxmu1 = dxhat * ivar
    dsq = -1.0 / (sq**2) * divar
    dvar = 1.0 / np.sqrt(var + eps) * dsq  # bug
    dsq2 = 1.0 / N * np.ones((N, D)) * dvar
    dxmu2 = 2 * xmu * dsq2
    dx1 = dxmu1 + dxmu2
    dmu = -1 * np.sum(dxmu1 + dxmu2, axis=0)
    dx2 = 1.0 / N * np.ones((N, D)) * dmu
    dx = dx1 + dx2
    return dx, np.sum(dout * xhat, axis=0), dout.sum(0)


INPUTS = {"x": "Real(n, d)", "gamma": "Real(d)", "beta": "Real(d)", "bn_param": {"mode": "train"}}
EXPECT = {"x": "false", "gamma": "true", "beta": "true"}
