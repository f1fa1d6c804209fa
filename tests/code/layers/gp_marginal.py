"""The marginal likelihood of a Gaussian process."""

import numpy as np


def kernel(theta, X):
    sq = np.sum(X**2, 1).reshape(-1, 1) + np.sum(X**2, 1) - 2 * np.dot(X, X.T)
    return np.exp(theta[0]) * np.exp(-0.5 * sq * np.exp(theta[1])), sq


def objective(theta, X, y):
    K = kernel(theta, X)[0]
    K[np.diag_indices_from(K)] += np.exp(theta[2])
    return 0.5 * y @ np.linalg.solve(K, y) + 0.5 * np.linalg.slogdet(K)[1]


def gradient(theta, X, y):
    K0, sq = kernel(theta, X)
    Kinv = np.linalg.inv(K0 + np.exp(theta[2]) * np.identity(len(X)))
    alpha = Kinv @ y
    M = Kinv - np.outer(alpha, alpha)
    dKs = [K0, -0.5 * K0 * sq * np.exp(theta[1]), np.exp(theta[2]) * np.eye(len(X))]
    return np.array([0.5 * np.trace(M @ dK) for dK in dKs])


INPUTS = {"theta": "Real(3)", "X": "Real(n, d)", "y": "Real(n)"}
EXPECT = {"theta": "true"}
