"""A small tape of operations, with operators of its own."""

import numpy as np


class Var:
    def __init__(self, data, parents=(), back=None):
        self.data, self.parents, self.back = data, parents, back
        self.grad = np.zeros_like(data, dtype=np.float64)

    def __matmul__(self, other):
        def back(g):
            self.grad += g @ other.data.T
            other.grad += self.data.T @ g

        return Var(self.data @ other.data, (self, other), back)

    def __neg__(self):
        def back(g):
            self.grad -= g * np.ones(self.data.shape)

        return Var(-self.data * np.ones(self.data.shape), (self,), back)

    def mean(self):
        def back(g):
            self.grad += g * np.ones(self.data.shape) / float(self.data.size)

        return Var(np.array(self.data.mean()), (self,), back)

    def backward(self, g):
        order, seen = [], set()

        def visit(v):
            if id(v) not in seen:
                seen.add(id(v))
                for p in v.parents:
                    visit(p)
                order.append(v)

        visit(self)
        self.grad = g
        for v in reversed(order):
            if v.back:
                v.back(v.grad)


def forward(a, b):
    A, B = Var(a), Var(b)
    out = (-(A @ B)).mean()
    return out.data, (A, B, out)


def backward(g, cache):
    A, B, out = cache
    out.backward(g)
    return A.grad, B.grad


INPUTS = {"a": "Real(n, k)", "b": "Real(k, m)"}
EXPECT = {"a": "true", "b": "true"}
