"""Rosenbrock's function, with the two ends of its gradient apart."""

import numpy as np


def objective(x):
    return sum(100.0 * (x[1:] - x[:-1] ** 2.0) ** 2.0 + (1 - x[:-1]) ** 2.0)


def gradient(x):
    mid, before, after = x[1:-1], x[:-2], x[2:]
    der = np.zeros_like(x)
    der[1:-1] = 200 * (mid - before**2) - 400 * (after - mid**2) * mid - 2 * (1 - mid)
    der[0] = -400 * x[0] * (x[1] - x[0] ** 2) - 2 * (1 - x[0])
    der[-1] = 200 * (x[-1] - x[-2] ** 2)
    return der


INPUTS = {"x": "Real(n + 2)"}
EXPECT = {"x": "true"}
