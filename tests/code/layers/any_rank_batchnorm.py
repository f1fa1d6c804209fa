"""Batch normalisation at any rank."""

import torch


class Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, weight, bias, running_mean, momentum, eps):
        dims = [0, *range(2, x.dim())]
        count = x.numel() // x.size(1)
        with torch.no_grad():
            mean = x.sum(dims) / count
            var = (x * x).sum(dims) / count - mean * mean
            running_mean.mul_(1 - momentum).add_(mean.data * momentum)
        shape = (1, -1) + (1,) * (x.dim() - 2)
        invstd = (var + eps).sqrt().reciprocal()
        xhat = (x - mean.view(shape)) * invstd.view(shape)
        ctx.save_for_backward(xhat, weight, invstd)
        ctx.dims, ctx.shape, ctx.count = dims, shape, count
        return torch.addcmul(bias.view(shape), xhat, weight.view(shape))

    @staticmethod
    def backward(ctx, dy):
        xhat, weight, invstd = ctx.saved_variables
        db, dw = dy.sum(ctx.dims), torch.sum(dy * xhat, dim=ctx.dims)
        dx = (dy - (db.view(ctx.shape) + xhat * dw.view(ctx.shape)) / ctx.count) * (weight * invstd).view(ctx.shape)
        return (dx, dw, db) + (None,) * 3


INPUTS = {
    "x": "Real(n, c, l)",
    "weight": "Real(c)",
    "bias": "Real(c)",
    "running_mean": "Real(c)",
    "momentum": 0.1,
    "eps": 1e-5,
}
EXPECT = {"x": "true", "weight": "true", "bias": "true"}
