"""Probit regression."""

from scipy.stats import norm


def objective(beta, X, y):
    q = 2 * y - 1
    return -norm.logcdf(q * X.dot(beta)).sum()


def gradient(beta, X, y):
    q = 2 * y - 1
    z = q * X.dot(beta)
    return -(q * norm.pdf(z) / norm.cdf(z)) @ X


INPUTS = {"beta": "Real(d)", "X": "Real(n, d)", "y": "Binary(n)"}
EXPECT = {"beta": "true"}
