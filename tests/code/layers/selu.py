"""A linear map and a SELU."""

import numpy as np

ALPHA = 1.6732632423543772848170429916717
SCALE = 1.0507009873554804934193349852946


class SELU:
    @staticmethod
    def value(x):
        return SCALE * np.where(x >= 0.0, x, ALPHA * (np.exp(x) - 1))

    @classmethod
    def slope(cls, x):
        return np.where(x >= 0.0, SCALE, cls.value(x) + SCALE * ALPHA)


def forward(x, W):
    z = np.matmul(x, np.transpose(W))
    return SELU.value(z), (x, W, z)


def backward(d, cache):
    x, W, z = cache
    d = np.multiply(d, SELU.slope(z))
    return np.matmul(d, W), np.matmul(np.transpose(d), x)


INPUTS = {"x": "Real(n, i)", "W": "Real(o, i)"}
EXPECT = {"x": "true", "W": "true"}
