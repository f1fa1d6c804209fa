"""Rotary position embedding on interleaved pairs."""

import torch


class Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, angles):
        cos, sin = angles.cos(), angles.sin()
        even, odd = x[..., 0::2], x[..., 1::2]
        ctx.save_for_backward(cos, sin)
        return torch.stack((even * cos - odd * sin, even * sin + odd * cos), dim=-1).flatten(-2)

    @staticmethod
    def backward(ctx, dy):
        cos, sin = ctx.saved_tensors
        dx = torch.empty_like(dy)
        dx[..., 0::2] = dy[..., 0::2] * cos + dy[..., 1::2] * sin
        dx[..., 1::2] = dy[..., 1::2] * cos - dy[..., 0::2] * sin
        return dx, None


INPUTS = {"x": "Real(b, t, 2 * h)", "angles": "Real(t, h)"}
EXPECT = {"x": "true", "angles": "false"}
