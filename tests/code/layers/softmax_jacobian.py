"""A softmax whose Jacobian is filled in one entry at a time."""

import numpy as np


def forward(z):
    e = np.exp(z - max(z))
    s = e / sum(e)
    return s, s


def backward(dout, s):
    n = s.size
    jacobian = np.zeros((n, n))
    for i in range(n):
        for j in range(n):
            if i == j:
                jacobian[i][j] = s[i] * (1 - s[i])
            else:
                jacobian[i][j] = -s[i] * s[j]
    return jacobian.T @ dout


INPUTS = {"z": "Real(k)"}
EXPECT = {"z": "true"}
