"""The mean of the embeddings in each bag, without the padding."""

import torch


class Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx, weight, ids, padding_idx):
        ctx.save_for_backward(ids)
        ctx.meta = weight.shape, padding_idx
        out = weight[ids]
        out[ids == padding_idx] = 0
        return out.mean(1)

    @staticmethod
    def backward(ctx, grad):
        (ids,) = ctx.saved_tensors
        shape, padding_idx = ctx.meta
        spread = grad.unsqueeze(1).expand(-1, ids.size(1), -1).reshape(-1, shape[1]) / ids.size(1)
        dw = torch.zeros(shape, dtype=grad.dtype, device=grad.device)
        dw.index_add_(0, ids.view(-1), spread)
        if padding_idx is not None:
            dw[padding_idx].zero_()
        return dw, None, None


INPUTS = {"weight": "Real(v, d)", "ids": "Index(b, t, below=v)", "padding_idx": 0}
EXPECT = {"weight": "true"}
