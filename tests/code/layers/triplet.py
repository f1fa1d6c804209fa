"""The triplet loss; one gradient has the wrong sign."""

import torch


class Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx, a, p, n, margin):
        dp = torch.sum((a - p) ** 2, 1)
        dn = (a - n).norm(p=2, dim=1).pow(2)
        loss = torch.clamp(dp - dn + margin, min=0.0)
        ctx.save_for_backward(a, p, n, loss)
        return loss.mean()

    @staticmethod
    def backward(ctx, g):
        a, p, n, loss = ctx.saved_tensors
        grads = [2 * (n - p), 2 * (p - a), 2 * (n - a)]  # bug
        idle = loss == 0
        for grad in grads:
            grad[idle, :] = 0
            grad *= g.item() / len(loss)
        return (*grads, None)


INPUTS = {"a": "Real(b, d)", "p": "Real(b, d)", "n": "Real(b, d)", "margin": 0.2}
EXPECT = {"a": "true", "p": "true", "n": "false"}
