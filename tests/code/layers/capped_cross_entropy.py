"""Cross-entropy of capped logits, with a label to ignore."""

import torch


class Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx, logits, labels, softcap):
        z = softcap * torch.tanh(logits.float() / softcap)
        lse = torch.logsumexp(z, dim=1)
        losses = lse - z.gather(1, labels.clamp(min=0).unsqueeze(1)).squeeze(1)
        losses.masked_fill_(labels == -100, 0)
        ctx.save_for_backward(logits, lse, labels)
        ctx.softcap = softcap
        return losses.sum() / torch.count_nonzero(labels != -100)

    @staticmethod
    def backward(ctx, d):
        logits, lse, labels = ctx.saved_tensors
        t = torch.tanh(logits / ctx.softcap)
        y = torch.exp(ctx.softcap * t - lse[:, None])
        cols = torch.arange(logits.shape[1], device=logits.device)
        y = torch.where(cols[None, :] == labels[:, None], y - 1.0, y)
        y = y * (1.0 - t * t)
        valid = labels != -100
        y[~valid] = 0
        return y * (d / valid.sum().item()), None, None


INPUTS = {"logits": "Real(n, v)", "labels": "Index(n, below=v)", "softcap": 30.0}
EXPECT = {"logits": "true"}
