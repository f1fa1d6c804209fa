"""Two layers whose weights come as one flat vector."""

import math

import numpy as np

erf = np.vectorize(math.erf)
ROOT2 = math.sqrt(2)


def unpack(theta, d, k):
    h = len(theta) // (d + k)
    return theta[: d * h].reshape((d, h)), theta[d * h :].reshape((h, k))


def run(theta, X, Y):
    W1, W2 = unpack(theta, X.shape[1], Y.shape[1])
    z = X @ W1
    a = 0.5 * z * (1 + erf(z / ROOT2))
    s = a @ W2
    p = np.exp(s) / np.exp(s).sum(1)[:, None]
    return W2, z, a, p


def objective(theta, X, Y):
    p = run(theta, X, Y)[-1]
    return -np.mean(np.log(p[np.arange(len(p)), Y.argmax(axis=1)]))


def gradient(theta, X, Y):
    W2, z, a, p = run(theta, X, Y)
    ds = (p - Y) / len(X)
    dz = ds @ W2.T * (0.5 * (1 + erf(z / ROOT2)) + z * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))
    return np.concatenate([g.ravel() for g in (X.T @ dz, a.T @ ds)])


INPUTS = {"theta": "Real(d * h + h * k)", "X": "Real(m, d)", "Y": "OneHot(m, k)"}
EXPECT = {"theta": "true"}
