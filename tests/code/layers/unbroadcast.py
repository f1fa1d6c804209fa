"""A broadcast product, whose gradients are summed back to their inputs' shapes."""

import numpy as np


def unbroadcast(grad, shape):
    while grad.ndim > len(shape):
        grad = grad.sum(axis=0)
    for axis, size in enumerate(shape):
        if size == 1:
            grad = grad.sum(axis=axis, keepdims=True)
    return grad


def forward(a, b):
    return a * np.tanh(b), (a, b)


def backward(grad, cache):
    a, b = cache
    return unbroadcast(grad * np.tanh(b), a.shape), unbroadcast(grad * a / np.cosh(b) ** 2, b.shape)


INPUTS = {"a": "Real(n, m, 1)", "b": "Real(m, k)"}
EXPECT = {"a": "true", "b": "true"}
