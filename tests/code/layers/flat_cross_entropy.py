"""Cross-entropy in place, through a flat view of the logits."""

import torch


class Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx, logits, target):
        top = torch.max(logits, dim=-1)[0]
        logits.sub_(top.unsqueeze(dim=-1))
        size = logits.size()[-1]
        outside = (target < 0) | (target >= size)
        masked = target.clone() - 0
        masked[outside] = 0
        flat = logits.view(-1, size)
        rows = torch.arange(start=0, end=flat.size()[0], device=flat.device)
        picked = flat[rows, masked.view(-1)].clone().contiguous().view_as(target)
        picked[outside] = 0.0
        exp = logits
        torch.exp(logits, out=exp)
        total = exp.sum(dim=-1)
        exp.div_(total.unsqueeze(dim=-1))
        ctx.save_for_backward(exp, outside, masked.view(-1))
        return torch.log(total) - picked

    @staticmethod
    def backward(ctx, grad_output):
        softmax, outside, masked = ctx.saved_tensors
        grad = softmax
        flat = grad.view(-1, softmax.size()[-1])
        rows = torch.arange(start=0, end=flat.size()[0], device=flat.device)
        flat[rows, masked] -= 1.0 - outside.view(-1).float()
        grad.mul_(grad_output.unsqueeze(dim=-1))
        return grad, None


INPUTS = {"logits": "Real(s, b, v)", "target": "Index(s, b, below=v)"}
EXPECT = {"logits": "true"}
