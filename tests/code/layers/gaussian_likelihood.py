"""The negative log-likelihood of a Gaussian, summed one sample at a time."""

import math

import numpy as np
from numpy.linalg import inv, slogdet

LOG_2PI = math.log(2 * math.pi)


def objective(cov, mean, samples):
    total = 0.0
    for row in samples:
        gap = row - mean
        total = total + 0.5 * (gap @ inv(cov) @ gap + slogdet(cov)[1] + len(mean) * LOG_2PI)
    return float(total) / len(samples)


def gradient(cov, mean, samples):
    precision = inv(cov)
    scatter = sum(np.outer(row - mean, row - mean) for row in samples) / len(samples)
    return 0.5 * (precision - precision @ scatter @ precision)


INPUTS = {"cov": "PosDef(d, d)", "mean": "Real(d)", "samples": "Real(n, d)"}
EXPECT = {"cov": "true"}
