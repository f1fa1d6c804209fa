"""A bigram model, whose labels are read inside loops."""

import numpy as np


def forward(E, W, tokens, targets):
    B, T = tokens.shape
    loss, probs = 0, np.zeros((B, T, W.shape[1]))
    for t in range(T):
        z = E[tokens[:, t]] @ W
        probs[:, t] = np.exp(z) / np.exp(z).sum(axis=-1, keepdims=True)
        loss -= np.log(probs[np.arange(B), t, targets[:, t]]).sum()
    return loss, (E, W, tokens, targets, probs)


def backward(d, cache):
    E, W, tokens, targets, probs = cache
    B, T = tokens.shape
    dz = probs.copy()
    dz[np.arange(B)[:, None], np.arange(T), targets] -= 1
    dz *= d
    dE = np.zeros_like(E)
    for b in range(B):
        for t in range(T):
            dE[tokens[b, t]] += W @ dz[b, t]
    return dE, np.einsum("btd,btv->dv", E[tokens], dz)


INPUTS = {"E": "Real(v, d)", "W": "Real(d, v)", "tokens": "Index(b, t, below=v)", "targets": "Index(b, t, below=v)"}
EXPECT = {"E": "true", "W": "true"}
