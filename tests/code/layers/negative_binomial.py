"""A negative binomial likelihood with a log link."""

import numpy as np
from scipy.special import gammaln


def objective(raw, y, r):
    mu = np.exp(raw)
    return -np.sum(gammaln(y + r) - gammaln(r) - gammaln(y + 1) + r * np.log(r / (r + mu)) + y * np.log(mu / (r + mu)))


def gradient(raw, y, r):
    mu = np.exp(raw)
    return r * (mu - y) / (r + mu)


INPUTS = {"raw": "Real(n)", "y": "Positive(n)", "r": 2.5}
EXPECT = {"raw": "true"}
