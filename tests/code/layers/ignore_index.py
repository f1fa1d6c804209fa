"""Cross-entropy that passes over one label."""

import torch


class Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx, logits, labels, ignore):
        lse = torch.logsumexp(logits, dim=-1)
        valid = labels != ignore
        safe = labels.clone()
        safe[~valid] = 0
        loss = lse - logits[torch.arange(logits.shape[0]), safe]
        loss[~valid] = 0.0
        ctx.save_for_backward(logits, lse, safe, valid)
        return loss

    @staticmethod
    def backward(ctx, g):
        logits, lse, safe, valid = ctx.saved_tensors
        p = (logits - lse[:, None]).exp_()
        p.scatter_add_(1, safe[:, None], -torch.ones_like(p[:, :1]))
        return p * (g * valid).unsqueeze(dim=-1), None, None


INPUTS = {"logits": "Real(n, v)", "labels": "Index(n, below=v)", "ignore": 0}
EXPECT = {"logits": "true"}
