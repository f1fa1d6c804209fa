"""A skip-gram loss, one negative sample at a time."""

import numpy as np


def logistic(x):
    return 1.0 / (1.0 + np.exp(-x))


def objective(table, centre, target, negatives):
    loss = -np.log(logistic(table[target] @ centre))
    for word in negatives:
        loss -= np.log(logistic(-table[word] @ centre))
    return loss


def gradient(table, centre, target, negatives):
    grad = np.zeros(table.shape)
    grad[target] = (logistic(table[target] @ centre) - 1) * centre
    pull = 1 - logistic(-table[negatives] @ centre)
    grad[negatives] += np.outer(pull, centre)  # bug
    return grad


INPUTS = {"table": "Real(v, d)", "centre": "Real(d)", "target": "Index(below=v)", "negatives": "Index(k, below=v)"}
EXPECT = {"table": "false"}
