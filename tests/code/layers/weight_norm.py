"""Weight normalisation, as two plain functions on tensors; a power of the norm is missing."""

import torch


def _norm(v):
    return v.contiguous().view(v.size(0), -1).norm(dim=1).view(-1, *([1] * (v.dim() - 1)))


def forward(v, g):
    n = _norm(v)
    return v * (g / n), (v, g, n)


def backward(dw, cache):
    v, g, n = cache
    s = torch.flatten(dw * v, 1).sum(1).view_as(g)
    return g / n * (dw - v * s / n), s / n  # bug


INPUTS = {"v": "Real(o, i, k)", "g": "Real(o, 1, 1)"}
EXPECT = {"v": "false", "g": "true"}
