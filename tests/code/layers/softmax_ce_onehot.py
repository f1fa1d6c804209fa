"""Softmax and cross-entropy that take labels or one-hot targets."""

import numpy as np


class SoftmaxWithLoss:
    def forward(self, x, t):
        if x.ndim == 1:
            x = x.reshape(1, x.size)
        x = x.T
        x = x - np.max(x, axis=0)
        self.y = (np.exp(x) / np.sum(np.exp(x), axis=0)).T
        self.t = t
        if t.size == self.y.size:
            t = t.argmax(axis=1)
        return -np.sum(np.log(self.y[np.arange(self.y.shape[0]), t])) / self.y.shape[0]

    def backward(self, dout=1):
        if self.t.size == self.y.size:
            return dout * (self.y - self.t) / self.t.shape[0]
        dx = self.y.copy()
        dx[np.arange(len(dx)), self.t] -= 1
        return dout * dx / len(dx)


def forward(x, t):
    layer = SoftmaxWithLoss()
    return layer.forward(x, t), layer


def backward(dout, layer):
    return layer.backward(dout)


INPUTS = {"x": "Real(n, k + 1)", "t": "Index(n, below=k + 1)"}
EXPECT = {"x": "true"}
