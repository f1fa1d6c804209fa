"""Huber's loss, with the outliers selected by a mask."""

import numpy as np


def objective(w, X, y, sigma, epsilon, alpha, sample_weight):
    r = y - X @ w
    out = np.abs(r) > epsilon * sigma
    outliers = np.abs(r)[out]
    sw_out = sample_weight[out]
    loss = 2.0 * epsilon * np.sum(sw_out * outliers) - sigma * np.sum(sw_out) * epsilon**2
    inl = r[~out]
    return (
        np.sum(sample_weight) * sigma + np.dot((sample_weight[~out] * inl).T, inl) / sigma + loss + alpha * np.dot(w, w)
    )


def gradient(w, X, y, sigma, epsilon, alpha, sample_weight):
    r = y - X @ w
    out = np.abs(r) > epsilon * sigma
    grad = np.zeros(X.shape[1])
    X_in = -X[~out, :]
    grad[:] = 2.0 / sigma * np.dot(sample_weight[~out] * r[~out], X_in)
    signed = np.ones_like(r[out])
    signed[r[out] < 0] = -1.0
    grad -= 2.0 * epsilon * np.dot(sample_weight[out] * signed, X[out])
    grad += alpha * 2.0 * w
    return grad


INPUTS = {
    "w": "Real(d)",
    "X": "Real(n, d)",
    "y": "Real(n)",
    "sigma": "Positive",
    "epsilon": 1.35,
    "alpha": 1e-4,
    "sample_weight": "Positive(n)",
}
EXPECT = {"w": "true"}
