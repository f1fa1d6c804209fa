"""The multiclass hinge loss."""

import numpy as np


def margins_of(W, X, y):
    count = X.shape[0]
    scores = X.dot(W)
    margins = np.maximum(0, scores - scores[np.arange(count), y].reshape(-1, 1) + 1.0)
    margins[np.arange(count), y] = 0
    return margins


def objective(W, X, y, reg):
    return margins_of(W, X, y).sum() / X.shape[0] + reg * np.sum(W * W)


def gradient(W, X, y, reg):
    count = X.shape[0]
    active = margins_of(W, X, y)
    active[active > 0] = 1
    active[np.arange(count), y] = -active.sum(axis=1)
    return X.T.dot(active) / float(count) + 2 * reg * W


INPUTS = {"W": "Real(d, k)", "X": "Real(m, d)", "y": "Index(m, below=k)", "reg": "Positive"}
EXPECT = {"W": "true"}
