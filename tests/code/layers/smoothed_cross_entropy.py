"""Cross-entropy with label smoothing and a mask of tokens."""

import torch


class Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx, logits, labels, keep, smoothing):
        logp = logits.log_softmax(dim=-1)
        picked = logp.gather(-1, labels.unsqueeze(-1)).squeeze(-1)
        losses = -(1 - smoothing) * picked - smoothing * logp.mean(dim=-1)
        ctx.save_for_backward(logp, labels, keep)
        ctx.smoothing = smoothing
        return losses.masked_fill(~keep, 0.0).sum() / labels.numel()

    @staticmethod
    def backward(ctx, grad):
        logp, labels, keep = ctx.saved_tensors
        target = torch.full_like(logp, ctx.smoothing / logp.size(-1))
        target.scatter_(-1, labels.unsqueeze(-1), 1 - ctx.smoothing + ctx.smoothing / logp.size(-1))
        dlogits = logp.exp().sub_(target)
        dlogits[~keep] = 0
        return dlogits * (grad / labels.numel()), None, None, None


INPUTS = {"logits": "Real(b, t, v)", "labels": "Index(b, t, below=v)", "keep": "Binary(b, t)", "smoothing": 0.1}
EXPECT = {"logits": "true"}
