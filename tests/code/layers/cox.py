"""Cox's partial likelihood, for subjects in order of time."""

import numpy as np


def objective(beta, X, event):
    eta = X @ beta
    risk = np.cumsum(np.exp(eta)[::-1])[::-1]
    return -np.sum((eta - np.log(risk))[event == 1])


def gradient(beta, X, event):
    w = np.exp(X @ beta)
    risk = np.cumsum(w[::-1])[::-1]
    mean = np.cumsum((w[:, None] * X)[::-1], axis=0)[::-1] / risk[:, None]
    return -(X - mean)[event.astype(bool)].sum(axis=0)


INPUTS = {"beta": "Real(d)", "X": "Real(m, d)", "event": "Binary(m)"}
EXPECT = {"beta": "true"}
