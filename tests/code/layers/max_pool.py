"""Max pooling by a reshape, with the gradient routed through a mask."""

import numpy as np


def forward(x):
    N, C, H, W = x.shape
    assert H % 2 == 0 and W % 2 == 0
    tiles = x.reshape(N, C, H // 2, 2, W // 2, 2)
    out = tiles.max(axis=(3, 5))
    return out, (x, tiles, out)


def backward(dout, cache):
    x, tiles, out = cache
    dtiles = np.zeros_like(tiles)
    winners = tiles == out[:, :, :, np.newaxis, :, np.newaxis]
    spread, _ = np.broadcast_arrays(dout[:, :, :, np.newaxis, :, np.newaxis], dtiles)
    dtiles[winners] = spread[winners]
    return dtiles.reshape(x.shape)


INPUTS = {"x": "Real(n, c, 2 * h, 2 * w)"}
EXPECT = {"x": "true"}
