"""The focal loss, computed in place."""

import torch
import torch.nn.functional as F
from torch.amp import custom_bwd, custom_fwd


class Function(torch.autograd.Function):
    @staticmethod
    @custom_fwd(device_type="cpu")
    def forward(ctx, logits, label, alpha, gamma):
        probs = torch.sigmoid(logits)
        coeff = (label - probs).abs_().pow_(gamma).neg_()
        log_p = torch.where(logits >= 0, F.softplus(logits, -1, 50), logits - F.softplus(logits, 1, 50))
        log_q = F.logsigmoid(-logits)
        ce = log_p.mul_(label).mul_(alpha).add_(log_q.mul_(1.0 - label).mul_(1.0 - alpha))
        ctx.vars = (coeff, probs, ce, label, gamma, alpha)
        return ce * coeff

    @staticmethod
    @custom_bwd(device_type="cpu")
    def backward(ctx, grad_output):
        coeff, probs, ce, label, gamma, alpha = ctx.vars
        d_coeff = (label - probs).abs_().pow_(gamma - 1.0).mul_(gamma)
        d_coeff.mul_(probs).mul_(1.0 - probs)
        d_coeff = torch.where(label < probs, d_coeff.neg(), d_coeff)
        d_ce = label * alpha
        d_ce.sub_(probs.mul_((label * alpha).mul_(2).add_(1).sub_(label).sub_(alpha)))
        return d_coeff.mul_(ce).add_(d_ce.mul(coeff)).mul_(grad_output), None, None, None


INPUTS = {"logits": "Real(n, k)", "label": "Binary(n, k)", "alpha": 0.25, "gamma": 2.0}
EXPECT = {"logits": "true"}
