"""Huber regression, with the outliers selected by a mask."""

import numpy as np


def objective(w, X, y, delta):
    r = y - X @ w[:-1] - w[-1]
    outliers = np.abs(r) > delta
    return (
        0.5 * np.dot(r[~outliers], r[~outliers])
        + delta * np.sum(np.abs(r[outliers]))
        - 0.5 * delta**2 * np.count_nonzero(outliers)
    )


def gradient(w, X, y, delta):
    r = y - X @ w[:-1] - w[-1]
    psi = np.clip(r, -delta, delta)
    return -np.append(X.T @ psi, psi.sum())


INPUTS = {"w": "Real(d + 1)", "X": "Real(m, d)", "y": "Real(m)", "delta": 1.35}
EXPECT = {"w": "true"}
