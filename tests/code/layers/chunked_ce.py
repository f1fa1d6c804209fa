"""A linear layer and cross-entropy in chunks, differentiated during the forward pass."""

import torch


class Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx, hidden, weight, target):
        total = hidden.new_zeros(())
        dh, dw = torch.zeros_like(hidden), torch.zeros_like(weight)
        for h, t, out in zip(hidden.chunk(2), target.chunk(2), dh.chunk(2)):
            logits = h @ weight.t()
            total += torch.nn.functional.cross_entropy(logits, t, reduction="sum")
            p = logits.softmax(-1)
            p[range(len(t)), t] -= 1
            out.copy_(p @ weight)
            torch.addmm(dw, p.t(), h, out=dw)
        ctx.save_for_backward(dh, dw)
        return total / len(target)

    @staticmethod
    def backward(ctx, g):
        dh, dw = ctx.saved_tensors
        return dh * g / len(dh), dw * g / len(dh), None


INPUTS = {"hidden": "Real(2 * n, d)", "weight": "Real(v, d)", "target": "Index(2 * n, below=v)"}
EXPECT = {"hidden": "true", "weight": "true"}
