"""RMS normalisation, with the context set up apart from the forward pass."""

import torch
from torch.autograd.function import once_differentiable


class Function(torch.autograd.Function):
    @staticmethod
    def forward(x, weight, eps):
        return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + eps) * (1.0 + weight)

    @staticmethod
    def setup_context(ctx, inputs, output):
        x, weight, ctx.eps = inputs
        ctx.save_for_backward(x, weight)

    @staticmethod
    @once_differentiable
    def backward(ctx, dy):
        x, weight = ctx.saved_tensors
        *batch, width = x.shape
        inv = (x.to(torch.float32).square().sum(-1, keepdim=True) / width + ctx.eps) ** -0.5
        g = dy * (weight + 1)
        dx = inv * g - x * inv**3 * torch.einsum("...d,...d->...", g, x)[..., None] / width
        dweight = (dy * x * inv).sum(dim=tuple(range(len(batch))))
        return dx.type_as(x), dweight, None


INPUTS = {"x": "Real(b, t, d)", "weight": "Real(d)", "eps": 1e-6}
EXPECT = {"x": "true", "weight": "true"}
