"""Matrix factorisation from a list of ratings."""

import numpy as np


def objective(U, V, users, items, ratings, lam):
    errors = np.einsum("ij,ij->i", U[users], V[items]) - ratings
    return 0.5 * errors @ errors + lam / 2 * np.linalg.norm(U, "fro") ** 2


def gradient(U, V, users, items, ratings, lam):
    grad = lam * U
    for u, i, r in zip(users, items, ratings):
        grad[u, :] += (U[u, :].dot(V[i, :]) - r) * V[i, :]
    return grad


INPUTS = {
    "U": "Real(n, k)",
    "V": "Real(m, k)",
    "users": "Index(r, below=n)",
    "items": "Index(r, below=m)",
    "ratings": "Real(r)",
    "lam": "Positive",
}
EXPECT = {"U": "true"}
