"""Regularised logistic regression, an entry at a time."""

import math

import numpy as np


def objective(w, X, y, b, lambda_):
    m, n = X.shape
    cost = 0.0
    for i in range(m):
        f = 1 / (1 + math.exp(-(np.dot(X[i], w) + b)))
        cost += -y[i] * np.log(f) - (1 - y[i]) * np.log(1 - f)
    reg = 0
    for j in range(n):
        reg += w[j] ** 2
    return cost / m + lambda_ / (2 * m) * reg


def gradient(w, X, y, b, lambda_):
    m, n = X.shape
    dj = np.zeros((n,))
    for i in range(m):
        err = 1 / (1 + np.exp(-(np.dot(X[i], w) + b))) - y[i]
        for j in range(n):
            dj[j] = dj[j] + err * X[i, j]
    dj = dj / m
    for j in range(n):
        dj[j] = dj[j] + (lambda_ / m) * w[j]
    return dj


INPUTS = {"w": "Real(n)", "X": "Real(m, n)", "y": "Binary(m)", "b": "Real", "lambda_": 0.7}
EXPECT = {"w": "true"}
