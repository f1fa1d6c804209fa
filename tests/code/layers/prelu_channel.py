"""A leaky ReLU with a learned slope for each channel."""

import torch
from torch import Tensor


class Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x: Tensor, slope: Tensor) -> Tensor:
        assert x.dim() >= 2 and slope.numel() == x.shape[1], f"bad shapes {x.shape}"
        view = [1] * x.dim()
        view[1] = -1
        a = slope.view(*view)
        ctx.save_for_backward(x, a)
        return x.clamp(min=0) + a * x.clamp(max=0)

    @staticmethod
    def backward(ctx, g):
        x, a = ctx.saved_tensors
        neg = x.lt(0)
        gx = g.clone()
        gx[neg] *= a.expand_as(x)[neg]
        dims = [i for i in range(x.dim()) if i != 1]
        return gx, (g * x * neg.to(g.dtype)).sum(dim=dims)


INPUTS = {"x": "Real(n, c, h, w)", "slope": "Real(c)"}
EXPECT = {"x": "true", "slope": "true"}
