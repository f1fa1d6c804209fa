"""The maximum over time, with its positions as a second output."""

import torch


class Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        values, where = x.max(dim=1)
        ctx.save_for_backward(where)
        ctx.size = x.size()
        ctx.mark_non_differentiable(where)
        return values, where

    @staticmethod
    def backward(ctx, grad, _):
        (where,) = ctx.saved_tensors
        return grad.new_zeros(ctx.size).scatter_(1, where.unsqueeze(1), grad.unsqueeze(1))


INPUTS = {"x": "Real(b, t, d)"}
EXPECT = {"x": "true"}
