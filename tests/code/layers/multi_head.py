"""Causal attention with several heads, in NumPy."""

import numpy as np


def softmax(s):
    e = np.exp(s - s.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def forward(x, w_qkv, heads):
    B, T, C = x.shape
    split = lambda m: m.reshape(B, T, heads, C // heads).transpose(0, 2, 1, 3)  # noqa: E731
    q, k, v = map(split, np.split(x @ w_qkv, 3, axis=-1))
    scores = q @ k.swapaxes(-1, -2) / np.sqrt(k.shape[-1])
    att = softmax(np.where(np.tril(np.ones((T, T))) == 1, scores, -np.inf))
    return (att @ v).transpose(0, 2, 1, 3).reshape(B, T, C), (x, w_qkv, q, k, v, att)


def backward(dout, cache):
    x, w_qkv, q, k, v, att = cache
    B, H, T, E = q.shape
    dy = dout.reshape(B, T, H, E).transpose(0, 2, 1, 3)
    dv = att.swapaxes(-1, -2) @ dy
    datt = dy @ v.swapaxes(-1, -2)
    dscores = att * (datt - (datt * att).sum(-1, keepdims=True)) * E**-0.5
    parts = [dscores @ k, dscores.swapaxes(-1, -2) @ q, dv]
    dqkv = np.concatenate([p.transpose(0, 2, 1, 3).reshape(B, T, H * E) for p in parts], axis=-1)
    return dqkv @ w_qkv.T, np.tensordot(x, dqkv, axes=([0, 1], [0, 1]))


INPUTS = {"x": "Real(b, t, 2 * e)", "w_qkv": "Real(2 * e, 6 * e)", "heads": 2}
EXPECT = {"x": "true", "w_qkv": "true"}
