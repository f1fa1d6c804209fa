"""A gated running sum over four steps."""

import torch


class Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx, gates, x):
        h, states = torch.zeros_like(x[:, 0]), []
        for a, u in zip(gates.unbind(1), x.unbind(1)):
            h = a * h + u
            states.append(h)
        out = torch.stack(states, 1)
        ctx.save_for_backward(gates, out)
        return out

    @staticmethod
    def backward(ctx, g):
        gates, out = ctx.saved_tensors
        dx = g.contiguous().clone()
        for t in range(g.shape[1] - 2, -1, -1):
            dx[:, t] += gates[:, t + 1] * dx[:, t + 1]
        before = torch.cat([out.new_zeros(out.size(0), 1, out.size(2)), out[:, :-1]], dim=1)
        return dx * before, dx


INPUTS = {"gates": "Unit(b, 4, d)", "x": "Real(b, 4, d)"}
EXPECT = {"gates": "true", "x": "true"}
