"""Inverted dropout after a leaky ReLU, as layers that share a base class."""

import numpy as np


class Layer:
    def __init__(self):
        self.__memory = {}

    def keep(self, **values):
        self.__memory.update(values)

    @property
    def memory(self):
        return self.__memory


class Leaky(Layer):
    def __init__(self, slope=0.01):
        super().__init__()
        self.slope = slope

    def __call__(self, x):
        self.keep(x=x)
        out = x.copy()
        out[x < 0] = self.slope * x[x < 0]
        return out

    def back(self, grad):
        factor = np.ones_like(grad)
        factor[self.memory["x"] < 0] *= self.slope
        return grad * factor


class Dropout(Layer):
    rate = 0.3

    def __call__(self, x):
        self.keep(mask=(np.random.rand(*x.shape) > self.rate).astype(np.float32))
        return x * self.memory["mask"] / (1 - self.rate)

    def back(self, grad):
        return grad * self.memory["mask"] / (1 - self.rate)


def forward(x, w):
    layers = [Leaky(), Dropout()]
    out = x @ w
    for layer in layers:
        out = layer(out)
    return out, (x, w, layers)


def backward(grad, cache):
    x, w, layers = cache
    for layer in layers[::-1]:
        grad = layer.back(grad)
    return grad @ w.T, x.T @ grad


INPUTS = {"x": "Real(n, d)", "w": "Real(d, h)"}
EXPECT = {"x": "true", "w": "true"}
