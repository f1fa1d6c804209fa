"""Group normalisation, which keeps a running mean in its parameters."""

import numpy as np


def forward(x, gamma, beta, G, param):
    eps = param.get("eps", 1e-5)
    N, C, H, W = x.shape
    rows = x.reshape(N * G, C // G * H * W).T
    mu, var = rows.mean(axis=0), rows.var(axis=0)
    std = np.sqrt(var + eps)
    z = ((rows - mu) / std).T.reshape(N, C, H, W)
    param["running"] = 0.9 * param.get("running", np.zeros(N * G)) + 0.1 * mu
    return gamma * z + beta, {"z": z, "std": std, "gamma": gamma, "G": G}


def backward(dout, cache):
    N, C, H, W = dout.shape
    size = (N * cache["G"], -1)
    dbeta = dout.sum(axis=(0, 2, 3), keepdims=True)
    dgamma = np.sum(dout * cache["z"], axis=(0, 2, 3), keepdims=True)
    z = cache["z"].reshape(size).T
    M = z.shape[0]
    dz = (dout * cache["gamma"]).reshape(size).T
    dx = (dz - np.sum(dz, axis=0) / M - z * np.sum(dz * z, axis=0) / M) / cache["std"]
    return dx.T.reshape(N, C, H, W), dgamma, dbeta


INPUTS = {
    "x": "Real(n, 2 * c, h, w)",
    "gamma": "Real(1, 2 * c, 1, 1)",
    "beta": "Real(1, 2 * c, 1, 1)",
    "G": 2,
    "param": {},
}
EXPECT = {"x": "true", "gamma": "true", "beta": "true"}
