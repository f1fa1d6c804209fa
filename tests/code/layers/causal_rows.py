"""Causal attention, one query at a time."""

import numpy as np


def forward(q, k, v):
    T, d = q.shape
    out = np.zeros_like(v)
    att = np.zeros((T, T))
    for t in range(T):
        s = k[: t + 1] @ q[t] / np.sqrt(d)
        e = np.exp(s)
        att[t, : t + 1] = e / e.sum()
        out[t] = att[t, : t + 1] @ v[: t + 1]
    return out, (q, k, v, att)


def backward(dout, cache):
    q, k, v, att = cache
    datt = dout @ v.T
    ds = att * (datt - np.sum(datt * att, axis=1, keepdims=True)) / np.sqrt(q.shape[1])
    return ds @ k, ds.T @ q, att.T @ dout


INPUTS = {"q": "Real(t, d)", "k": "Real(t, d)", "v": "Real(t, e)"}
EXPECT = {"q": "true", "k": "true", "v": "true"}
