"""A layer that keeps its settings behind a property; it takes the wrong size for the batch's."""

import numpy as np


class BatchNorm1D:
    def __init__(self, scaler, intercept):
        self.parameters = {"scaler": scaler, "intercept": intercept, "rm": np.zeros(len(scaler))}
        self.gradients = {k: np.zeros_like(v) for k, v in self.parameters.items()}
        self.X = []

    @property
    def hyperparameters(self):
        return {"epsilon": 1e-5, "n_in": len(self.parameters["scaler"]), "momentum": 0.9}

    def forward(self, X):
        ep, mm = self.hyperparameters["epsilon"], self.hyperparameters["momentum"]
        self.parameters["rm"] = mm * self.parameters["rm"] + (1.0 - mm) * X.mean(axis=0)
        self.X.append(X)
        return (
            self.parameters["scaler"] * (X - X.mean(axis=0)) / np.sqrt(X.var(axis=0) + ep)
            + self.parameters["intercept"]
        )

    def backward(self, dLdy):
        if not isinstance(dLdy, list):
            dLdy = [dLdy]
        dX = []
        for dy, x in zip(dLdy, self.X):
            dx, ds, di = self._bwd(dy, x)
            dX.append(dx)
            self.gradients["scaler"] += ds
            self.gradients["intercept"] += di
        return dX[0] if len(self.X) == 1 else dX

    def _bwd(self, dLdy, X):
        ep = self.hyperparameters["epsilon"]
        n_ex, n_in = X.shape
        N = (X - X.mean(axis=0)) / np.sqrt(X.var(axis=0) + ep)
        dN = dLdy * self.parameters["scaler"]
        dX = (n_in * dN - dN.sum(axis=0) - N * (dN * N).sum(axis=0)) / (n_ex * np.sqrt(X.var(axis=0) + ep))  # bug
        return dX, np.sum(dLdy * N, axis=0), dLdy.sum(axis=0)


def forward(X, g, b):
    layer = BatchNorm1D(g, b)
    return layer.forward(X), layer


def backward(d, layer):
    return layer.backward(d), layer.gradients["scaler"], layer.gradients["intercept"]


INPUTS = {"X": "Real(n, d)", "g": "Real(d)", "b": "Real(d)"}
EXPECT = {"X": "false", "g": "true", "b": "true"}
