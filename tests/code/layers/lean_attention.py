"""Causal attention that keeps only the log of each row's sum."""

import math

import torch


class Function(torch.autograd.Function):
    @staticmethod
    @torch.no_grad()
    def forward(ctx, q, k, v, mask):
        scale = q.shape[-1] ** -0.5
        s = torch.einsum("b h i d, b h j d -> b h i j", q, k) * scale
        s.masked_fill_(torch.ones(s.shape[-2:], dtype=torch.bool).triu(diagonal=1), -math.inf)
        s = s + mask[:, None, None, :]
        lse = s.logsumexp(dim=-1, keepdim=True)
        o = torch.exp(s - lse) @ v
        ctx.save_for_backward(q, k, v, o, s, lse)
        return o

    @staticmethod
    @torch.no_grad()
    def backward(ctx, do):
        q, k, v, o, s, lse = ctx.saved_tensors
        p = torch.exp(s - lse)
        D = (do * o).sum(dim=-1, keepdims=True)
        ds = p * (torch.matmul(do, v.transpose(2, 3)) - D)
        scale = 1 / math.sqrt(q.size(3))
        return scale * ds @ k, scale * ds.permute(0, 1, 3, 2) @ q, p.mT @ do, ds.sum((1, 2))


INPUTS = {"q": "Real(b, h, t, d)", "k": "Real(b, h, t, d)", "v": "Real(b, h, t, d)", "mask": "Real(b, t)"}
EXPECT = {"q": "true", "k": "true", "v": "true", "mask": "true"}
