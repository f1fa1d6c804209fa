"""A multiclass hinge loss that branches on each margin."""

import numpy as np


def objective(W, X, y):
    loss = 0.0
    for i in range(X.shape[0]):
        scores = X[i].dot(W)
        for j in range(W.shape[1]):
            if j == y[i]:
                continue
            margin = scores[j] - scores[y[i]] + 1
            if margin > 0:
                loss += margin
    return loss / X.shape[0]


def gradient(W, X, y):
    dW = np.zeros(W.shape)
    for i in range(X.shape[0]):
        scores = X[i].dot(W)
        count = 0
        for j in range(W.shape[1]):
            if j != y[i] and scores[j] - scores[y[i]] + 1 > 0:
                dW[:, j] += X[i]
                count += 1
        dW[:, y[i]] -= count * X[i]
    return dW / X.shape[0]


INPUTS = {"W": "Real(d, c)", "X": "Real(n, d)", "y": "Index(n, below=c)"}
EXPECT = {"W": "true"}
