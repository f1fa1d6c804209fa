"""Denoising by smoothed total variation."""

import numpy as np


def objective(u, f, lam):
    gx, gy = np.diff(u, axis=0), np.diff(u, axis=1)
    return 0.5 * np.linalg.norm(u - f) ** 2 + lam * (np.sqrt(gx**2 + 1e-3).sum() + np.sqrt(gy**2 + 1e-3).sum())


def gradient(u, f, lam):
    g = u - f
    gx = u[1:, :] - u[:-1, :]
    gy = u[:, 1:] - u[:, :-1]
    px, py = lam * gx / np.sqrt(gx**2 + 1e-3), lam * gy / np.sqrt(gy**2 + 1e-3)
    g[1:, :] += px
    g[:-1, :] -= px
    g[:, 1:] += py
    g[:, :-1] -= py
    return g


INPUTS = {"u": "Real(h, w)", "f": "Real(h, w)", "lam": "Positive"}
EXPECT = {"u": "true"}
