"""Matrix factorisation on the ratings that are given."""

import numpy as np


def objective(params, Y, R, lam):
    nm, nu = Y.shape
    nf = params.size // (nm + nu)
    X = params[: nm * nf].reshape(nm, nf)
    Theta = params[nm * nf :].reshape(nu, nf)
    return 0.5 * np.sum(np.square((X @ Theta.T - Y)[R == 1])) + lam / 2 * np.sum(params**2)


def gradient(params, Y, R, lam):
    nm, nu = Y.shape
    nf = params.size // (nm + nu)
    X = params[: nm * nf].reshape(nm, nf)
    Theta = params[nm * nf :].reshape(nu, nf)
    Xg = np.zeros(X.shape)
    for i in range(nm):
        idx = np.where(R[i, :] == 1)[0]
        Xg[i, :] = np.dot(np.dot(X[i, :], Theta[idx, :].T) - Y[i, idx], Theta[idx, :]) + lam * X[i, :]
    Tg = ((X @ Theta.T - Y) * R).T @ X + lam * Theta
    return np.concatenate([Xg.ravel(), Tg.ravel()])


INPUTS = {"params": "Real(m * f + u * f)", "Y": "Real(m, u)", "R": "Binary(m, u)", "lam": 1.5}
EXPECT = {"params": "true"}
