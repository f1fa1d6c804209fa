"""A padded, strided convolution in four nested loops."""

import numpy as np


def forward(x, w, b, params):
    stride, pad = params["stride"], params["pad"]
    N, _, H, W = x.shape
    F, _, HH, WW = w.shape
    H_out = int(1 + (H + 2 * pad - HH) / stride)
    W_out = int(1 + (W + 2 * pad - WW) / stride)
    padded = np.pad(x, ((0, 0), (0, 0), (pad, pad), (pad, pad)), mode="constant")
    out = np.zeros((N, F, H_out, W_out))
    for n in range(N):
        for f in range(F):
            for i in range(H_out):
                for j in range(W_out):
                    top, left = i * stride, j * stride
                    out[n, f, i, j] = np.sum(padded[n, :, top : top + HH, left : left + WW] * w[f]) + b[f]
    return out, (padded, w, params)


def backward(dout, cache):
    padded, w, params = cache
    stride, pad = params["stride"], params["pad"]
    N, F, H_out, W_out = dout.shape
    HH, WW = w.shape[2:]
    dpadded, dw, db = np.zeros_like(padded), np.zeros_like(w), np.zeros(F)
    for n in range(N):
        for f in range(F):
            db[f] += dout[n, f].sum()
            for i in range(H_out):
                for j in range(W_out):
                    top, left = i * stride, j * stride
                    dw[f] += padded[n, :, top : top + HH, left : left + WW] * dout[n, f, i, j]
                    dpadded[n, :, top : top + HH, left : left + WW] += w[f] * dout[n, f, i, j]
    return dpadded[:, :, pad:-pad, pad:-pad], dw, db


INPUTS = {"x": "Real(n, c, h, v)", "w": "Real(f, c, 3, 3)", "b": "Real(f)", "params": {"stride": 1, "pad": 1}}
EXPECT = {"x": "true", "w": "true", "b": "true"}
