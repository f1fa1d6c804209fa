"""Cross-entropy on the rows that have a label."""

import torch


class Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx, logits, label):
        batch = logits.size(0)
        mx, _ = torch.max(logits, dim=1, keepdim=True)
        logits = logits - mx
        logits.exp_()
        logits.div_(torch.sum(logits, dim=1, keepdim=True))
        index = torch.where(label != -1)[0]
        loss = torch.zeros(batch, 1, device=logits.device)
        loss[index] = logits[index].gather(1, label[index])
        ctx.save_for_backward(index, logits, label)
        return loss.log_().mean() * (-1)

    @staticmethod
    def backward(ctx, lg):
        index, logits, label = ctx.saved_tensors
        one_hot = torch.zeros(size=[index.size(0), logits.size(1)], device=logits.device)
        one_hot.scatter_(1, label[index], 1)
        logits[index] -= one_hot
        logits.div_(logits.size(0))
        return logits * lg.item(), None


INPUTS = {"logits": "Real(n, c)", "label": "Index(n, 1, below=c)"}
EXPECT = {"logits": "true"}
