"""The multiclass hinge loss, in loops that skip the right class."""

import numpy as np


def objective(W, X, y, reg):
    loss = 0.0
    for i in range(X.shape[0]):
        scores = X[i].dot(W)
        for j in range(W.shape[1]):
            if j == y[i]:
                continue
            loss += max(0, scores[j] - scores[y[i]] + 1)
    return loss / X.shape[0] + reg * np.sum(W * W)


def gradient(W, X, y, reg):
    dW = np.zeros(W.shape)
    for i in range(X.shape[0]):
        scores = X[i].dot(W)
        for j in range(W.shape[1]):
            if j == y[i]:
                continue
            hit = scores[j] - scores[y[i]] + 1 > 0
            dW[:, j] += hit * X[i]
            dW[:, y[i]] -= hit * X[i]
    return dW / X.shape[0] + 2 * reg * W


INPUTS = {"W": "Real(d, k)", "X": "Real(m, d)", "y": "Index(m, below=k)", "reg": 0.1}
EXPECT = {"W": "true"}
