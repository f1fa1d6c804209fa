"""One GRU step; the reset gate's path to the previous state is forgotten."""

import numpy as np


def sigmoid(x):
    return 0.5 * (1 + np.tanh(0.5 * x))


def forward(x, h, Wz, Wr, Wn):
    both = np.c_[x, h]
    z, r = sigmoid(both @ Wz), sigmoid(both @ Wr)
    gated = np.concatenate((x, r * h), axis=1)
    n = np.tanh(gated @ Wn)
    return (1 - z) * h + z * n, locals()


def backward(dnext, c):
    D = c["x"].shape[1]
    dn = dnext * c["z"] * (1 - np.square(c["n"]))
    dz = dnext * (c["n"] - c["h"]) * c["z"] * (1 - c["z"])
    dgated = dn @ c["Wn"].T
    dr = dgated[:, D:] * c["h"] * c["r"] * (1 - c["r"])
    dboth = dz @ c["Wz"].T + dr @ c["Wr"].T
    dh = dnext * (1 - c["z"]) + dboth[:, D:] + dgated[:, D:]  # bug
    return dboth[:, :D] + dgated[:, :D], dh, c["both"].T @ dz, c["both"].T @ dr, c["gated"].T @ dn


INPUTS = {"x": "Real(n, d)", "h": "Real(n, k)", "Wz": "Real(d + k, k)", "Wr": "Real(d + k, k)", "Wn": "Real(d + k, k)"}
EXPECT = {"x": "true", "h": "false", "Wz": "true", "Wr": "true", "Wn": "true"}
